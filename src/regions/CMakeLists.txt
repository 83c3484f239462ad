# libsonde, which programs link with.
sonde_sources(own ${CMAKE_CURRENT_SOURCE_DIR})
add_library(sonde-regions SHARED ${own} ${PROJECT_SOURCE_DIR}/src/base/hash.c)
sonde_job_side(sonde-regions)
set_target_properties(sonde-regions PROPERTIES OUTPUT_NAME sonde EXPORT_NAME sonde SOVERSION 0
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
target_include_directories(sonde-regions PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                           $<INSTALL_INTERFACE:include>)
target_compile_options(sonde-regions PRIVATE -fno-plt)
target_link_libraries(sonde-regions PRIVATE pthread ${CMAKE_DL_LIBS})
# Threads call back into it as they end.
target_link_options(sonde-regions PRIVATE LINKER:-z,nodelete)
install(TARGETS sonde-regions EXPORT sonde DESTINATION lib)
