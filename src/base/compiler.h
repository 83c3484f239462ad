// The few compiler extensions that sonde uses, under short names.
#pragma once

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define EXPORT __attribute__((visibility("default")))
#define PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

enum { CACHE_LINE_BYTES = 64 };

// For a large variable inside the job. The linker puts these after all the small ones, which then share two
// pages: each page that a process touches costs it a fault, and another after each fork.
#define LARGE_BSS __attribute__((section(".bss.large")))

// For what every sample runs. The linker puts these together, so a sample has few pages of code to fetch.
#define EACH_SAMPLE __attribute__((hot))

// Calls `release` with the variable's address when it leaves scope.
#define AUTO(release) __attribute__((cleanup(release), unused))

// An argument may be evaluated twice.
#ifndef MIN
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#endif

// -1, 0 or 1, for qsort.
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
