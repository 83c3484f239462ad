sonde_job_library(sonde-mpi-trial)
add_dependencies(sonde_doctor sonde-mpi-trial)
