# Each drivers/<name>.c feeds sonde's own parts with more than a real job could in a benchmark's time.
# A benchmark builds the one that it needs, as the target bench_<name>.
file(GLOB drivers CONFIGURE_DEPENDS drivers/*.c)
foreach(source ${drivers})
    get_filename_component(name ${source} NAME_WE)
    add_executable(bench_${name} EXCLUDE_FROM_ALL ${source})
    set_target_properties(bench_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    target_link_libraries(bench_${name} PRIVATE sonde_collect sonde_report)
endforeach()
