sonde_part(profile sonde_core dep::zstd dep::zlib)
