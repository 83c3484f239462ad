sonde_job_library(sonde-relay sonde_job_base)
# Before any other library's constructor, or those would run twice.
target_link_options(sonde-relay PRIVATE LINKER:-z,initfirst)
