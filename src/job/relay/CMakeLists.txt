sonde_job_library(sonde-relay relay.c ${PROJECT_SOURCE_DIR}/src/base/program.c)
# Before any other library's constructor, or those would run twice.
target_link_options(sonde-relay PRIVATE LINKER:-z,initfirst)
