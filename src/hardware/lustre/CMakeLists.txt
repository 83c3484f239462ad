sonde_part(lustre ${CMAKE_DL_LIBS})
sonde_job_part(lustre ${CMAKE_DL_LIBS})
