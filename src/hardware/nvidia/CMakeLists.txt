sonde_part(nvidia ${CMAKE_DL_LIBS})
