sonde_job_library(sonde-agent sonde_job_probe sonde_job_channel)
# Nothing in the agent refers to the wrappers, so all of their objects are taken.
target_sources(sonde-agent PRIVATE $<TARGET_OBJECTS:sonde_job_files>)
target_compile_options(sonde-agent PRIVATE -ftls-model=initial-exec)
# Fewer segments are fewer system calls and page faults in each process of the job.
target_link_options(sonde-agent PRIVATE -nostartfiles LINKER:-z,noseparate-code,-z,norelro,-z,nodelete)
# See LARGE_BSS in base/compiler.h.
target_link_options(sonde-agent PRIVATE LINKER:--sort-section=name)
set(versions ${CMAKE_CURRENT_SOURCE_DIR}/${CMAKE_SYSTEM_PROCESSOR}/versions.map)
target_link_options(sonde-agent PRIVATE LINKER:--version-script=${versions})
# The version of the C library's oldest functions.
set(first_glibc_x86_64 GLIBC_2.2.5)
set(first_glibc_aarch64 GLIBC_2.17)
target_compile_definitions(sonde-agent PRIVATE FIRST_GLIBC="${first_glibc_${CMAKE_SYSTEM_PROCESSOR}}")

# Left alone, the compiler would turn these loops into calls to themselves.
set_source_files_properties(bytes.c PROPERTIES COMPILE_OPTIONS -ffreestanding)
