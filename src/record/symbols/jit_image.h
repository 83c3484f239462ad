// The object that a compiler inside the job has registered: see unwind/jit.h. Its sections have the addresses
// that they were loaded at, but its symbols and its debug information are not yet relocated.
#pragma once

#include <stddef.h>

// Relocates them in place. Nothing in the image is trusted, and what is damaged is left as it is.
void jit_image_link(char *bytes, size_t size);
