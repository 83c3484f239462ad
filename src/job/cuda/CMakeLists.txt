# The probe that the CUDA driver loads into the job.
sonde_sources(own ${CMAKE_CURRENT_SOURCE_DIR})
set(shared base/hash.c base/proc_stat.c core/striping.c job/agent/lookup.c job/mpi/imports.c job/mpi/library.c
           hardware/nvidia/library.c hardware/nvidia/driver.c hardware/nvidia/cupti.c)
list(TRANSFORM shared PREPEND ${PROJECT_SOURCE_DIR}/src/)
sonde_job_library(sonde-cuda ${own} ${shared})
target_link_libraries(sonde-cuda PRIVATE pthread ${CMAKE_DL_LIBS})
target_link_options(sonde-cuda PRIVATE LINKER:-z,nodelete)
