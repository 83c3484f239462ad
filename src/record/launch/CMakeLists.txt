sonde_part(launch sonde_collect sonde_counters)
configure_file(keep_source.R ${PROJECT_BINARY_DIR}/lib/sonde/keep_source.R COPYONLY)
install(FILES keep_source.R DESTINATION lib/sonde)
