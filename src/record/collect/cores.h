// Which of the cores that a job ran on are threads of one physical core.
#pragma once

#include <stdint.h>

struct job;

// Saves which physical core a logical one belongs to, the first time that the job is seen on it.
void cores_note(struct job *job, uint32_t cpu_number);
