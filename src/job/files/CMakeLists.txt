# Its wrappers must be preloaded, so it is linked into the agent: each process maps just one library of ours.
sonde_job_part(files sonde_job_probe sonde_job_channel)
# The job may pass a null where the C library's headers say that it never does.
target_compile_options(sonde_job_files PRIVATE -fno-delete-null-pointer-checks)
