// Looks through this process's open files. It leaves errno alone, and is safe in the child of a vfork.
#pragma once

// A descriptor below 8,192 that is open on the file, or -1.
long descriptors_find(const char *path);
