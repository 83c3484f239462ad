sonde_job_part(probe sonde_job_base)
