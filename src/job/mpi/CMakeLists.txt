sonde_job_library(sonde-mpi sonde_job_probe)
target_compile_options(sonde-mpi PRIVATE -ftls-model=initial-exec)
target_link_options(sonde-mpi PRIVATE -pthread LINKER:-z,nodelete)

# The collector reads this file's names in every MPI job, and has no use for its lines.
set_source_files_properties(wrappers.c PROPERTIES COMPILE_OPTIONS -g0)
