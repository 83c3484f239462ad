// What `sonde LAUNCHER ...` leaves in the environment, so that each rank puts itself under a sonde.
#pragma once

#define RELAY_FILE_NAME "libsonde-relay.so"

// The path of sonde.
#define RELAY_PROGRAM_VARIABLE "SONDE_RELAY_PROGRAM"

// The variables that launchers give a rank, as they were for the last process known not to be one:
// " PMI_RANK= SLURM_PROCID=0 ". A process in which one has another number may be a rank.
#define RELAY_WATCH_VARIABLE "SONDE_RELAY_WATCH"

#define RELAY_DIGITS "0123456789"
