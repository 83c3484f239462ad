sonde_part(collect sonde_channel sonde_symbols)
add_subdirectory(../launch launch)
