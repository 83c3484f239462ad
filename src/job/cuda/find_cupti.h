#pragma once

// Loads the CUPTI that suits the process best, and returns its handle, or null. A process can hold only one
// library of a name, so the one that the program has or may yet load comes before any other.
void *find_cupti(int driver_version);
