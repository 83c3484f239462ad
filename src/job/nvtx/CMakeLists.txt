# The library that NVTX loads into the job, which turns its ranges into regions.
sonde_job_library(sonde-nvtx ranges.c ${PROJECT_SOURCE_DIR}/src/job/cuda/tell.c
                  ${PROJECT_SOURCE_DIR}/src/base/hash.c)
target_link_libraries(sonde-nvtx PRIVATE sonde-regions ${CMAKE_DL_LIBS})
set_target_properties(sonde-nvtx PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN/..")
