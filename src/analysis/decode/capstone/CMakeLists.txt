# Capstone's tables need tens of thousands of relocations, which every start of sonde would pay for.
sonde_dependency(capstone capstone/capstone.h capstone)
add_library(sonde-capstone MODULE speller.c)
set_target_properties(sonde-capstone PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/sonde)
target_link_libraries(sonde-capstone PRIVATE dep::capstone)
add_dependencies(sonde_decode sonde-capstone)
install(TARGETS sonde-capstone DESTINATION lib/sonde)
