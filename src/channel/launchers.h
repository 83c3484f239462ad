// What the agent, the collector and the command agree on about launchers: see record/launch/ranks/script.h.
#pragma once

// The path of the ledger, if the job's launches are to be handed over. It is SCRIPT_HANDED_OVER for the
// processes of one that has been.
#define SCRIPT_LEDGER_VARIABLE "SONDE_LEDGER"
#define SCRIPT_HANDED_OVER "handed-over"

// The path of sonde, which the agent runs as `sonde SCRIPT_LAUNCH_WORD PATH ARGUMENT...`.
#define SCRIPT_PROGRAM_VARIABLE "SONDE_PROGRAM"
#define SCRIPT_LAUNCH_WORD "--launch-for-script"
