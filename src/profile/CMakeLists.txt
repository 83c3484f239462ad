sonde_part(profile sonde_core sonde_lustre dep::zstd dep::zlib)
