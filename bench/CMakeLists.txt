# Each drivers/<name>.c feeds sonde's own parts with more than a real job could in a benchmark's time.
# Its target is bench_<name>. The tests of large pages use them too.
file(GLOB drivers CONFIGURE_DEPENDS drivers/*.c)
foreach(source ${drivers})
    get_filename_component(name ${source} NAME_WE)
    add_executable(bench_${name} ${source})
    set_target_properties(bench_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    target_link_libraries(bench_${name} PRIVATE sonde_collect sonde_report)
    sonde_command_side(bench_${name})
endforeach()
