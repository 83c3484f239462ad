sonde_part(unwind sonde_base)
sonde_job_part(unwind sonde_job_base)
