# libsonde, which programs link with.
sonde_sources(own ${CMAKE_CURRENT_SOURCE_DIR})
add_library(sonde-regions SHARED ${own})
add_library(sonde::sonde ALIAS sonde-regions)
sonde_job_side(sonde-regions)
set_target_properties(sonde-regions PROPERTIES OUTPUT_NAME sonde EXPORT_NAME sonde SOVERSION 0
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
target_include_directories(sonde-regions PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                           $<INSTALL_INTERFACE:include>)
target_compile_options(sonde-regions PRIVATE -fno-plt)
target_link_libraries(sonde-regions PRIVATE sonde_job_probe sonde_job_counters pthread ${CMAKE_DL_LIBS})
# Threads call back into it as they end.
target_link_options(sonde-regions PRIVATE LINKER:-z,nodelete,-Bsymbolic-functions)

include(${PROJECT_SOURCE_DIR}/cmake/Package.cmake)
