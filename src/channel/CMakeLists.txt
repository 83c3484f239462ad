sonde_part(channel sonde_core sonde_unwind)
sonde_job_part(channel sonde_job_unwind)
