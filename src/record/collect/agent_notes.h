// Puts into words what the code inside the job could not do, which it only counts in the channel's header.
#pragma once

struct job;

// Writes a note for each that is new since the last call, and one if the channel is found damaged.
void agent_notes_write(struct job *job);
