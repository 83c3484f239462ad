sonde_part(decode sonde_core ${CMAKE_DL_LIBS})
add_subdirectory(capstone)
