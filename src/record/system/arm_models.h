// An Arm CPU has no name in /proc/cpuinfo, only its designer's number and the core's.
#pragma once

// The caller frees it.
char *arm_model_name(unsigned long implementer, unsigned long part);
