sonde_part(nvidia ${CMAKE_DL_LIBS})
sonde_job_part(nvidia ${CMAKE_DL_LIBS})
