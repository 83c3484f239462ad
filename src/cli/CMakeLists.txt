# The commands are a library, so that the man page and completion can be made from their tables.
sonde_sources(sources ${CMAKE_CURRENT_SOURCE_DIR})
list(FILTER sources EXCLUDE REGEX /main[.]c$)
add_library(sonde_cli STATIC ${sources})
target_link_libraries(sonde_cli PUBLIC sonde_html sonde_attach sonde_timing sonde_doctor)
sonde_command_side(sonde_cli)

add_executable(sonde main.c)
target_link_libraries(sonde PRIVATE sonde_cli)
sonde_command_side(sonde)
install(TARGETS sonde DESTINATION bin)
