sonde_part(base)
sonde_job_part(base)
