# The probe that the CUDA driver loads into the job.
sonde_job_library(sonde-cuda sonde_job_probe sonde_job_nvidia sonde_job_lustre pthread)
target_link_options(sonde-cuda PRIVATE LINKER:-z,nodelete)
