sonde_part(counters sonde_base ${CMAKE_DL_LIBS})
target_include_directories(sonde_counters PRIVATE ${CMAKE_SYSTEM_PROCESSOR})
