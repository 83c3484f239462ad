sonde_part(symbols sonde_profile dep::elfutils dep::iberty dep::zstd)
