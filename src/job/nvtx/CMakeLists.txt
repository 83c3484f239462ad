# The library that NVTX loads into the job, which turns its ranges into regions.
sonde_job_library(sonde-nvtx sonde_job_probe sonde-regions)
set_target_properties(sonde-nvtx PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN/..")
