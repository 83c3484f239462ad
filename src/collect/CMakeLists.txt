sonde_part(collect sonde_channel sonde_symbols)
file(GLOB launch ${PROJECT_SOURCE_DIR}/src/launch/*.c)
target_sources(sonde_collect PRIVATE ${launch})
