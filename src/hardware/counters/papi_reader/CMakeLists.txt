add_executable(sonde-papi main.c)
set_target_properties(sonde-papi PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/sonde)
sonde_job_side(sonde-papi)
target_link_libraries(sonde-papi PRIVATE ${CMAKE_DL_LIBS})
# The fuzzers' runtime does not link with the old glibc, and no fuzzer runs this program.
target_link_options(sonde-papi PRIVATE $<$<BOOL:${SONDE_FUZZ}>:-fno-sanitize=all>)
target_compile_options(sonde-papi PRIVATE $<$<BOOL:${SONDE_FUZZ}>:-fno-sanitize=all>)
install(TARGETS sonde-papi DESTINATION lib/sonde)
