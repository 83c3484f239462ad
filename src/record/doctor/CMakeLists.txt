sonde_part(doctor sonde_launch sonde_analysis)
add_subdirectory(mpi_caller)
