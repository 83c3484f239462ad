sonde_part(symbols sonde_profile sonde_secrets dep::elfutils dep::iberty dep::zstd)
