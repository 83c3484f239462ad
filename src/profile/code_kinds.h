// What kind of code a frame is, by the names of its library and its function. Nothing else decides that.
#pragma once

#include <stdbool.h>

// A library has one kind. They are bits, so that a test can name several.
enum library_kind {
    LIBRARY_OTHER = 1 << 0,
    LIBRARY_C = 1 << 1,
    LIBRARY_LOADER = 1 << 2,
    LIBRARY_CXX = 1 << 3,
    LIBRARY_MATHS = 1 << 4, // one number at a time
    LIBRARY_VECTOR_MATHS = 1 << 5,
    LIBRARY_OPENMP = 1 << 6,
    LIBRARY_BLAS = 1 << 7, // it has the reference's file name, which a tuned one may have too
    LIBRARY_TUNED_BLAS = 1 << 8,
    LIBRARY_GPU_DRIVER = 1 << 9,
    LIBRARY_MPI = 1 << 10,      // and the transports beneath it
    LIBRARY_LAUNCHER = 1 << 11, // the program that starts ranks, or a daemon of it
    LIBRARY_FORTRAN = 1 << 12,

    LIBRARIES_OF_SYSTEM = LIBRARY_C | LIBRARY_LOADER | LIBRARY_CXX,
    LIBRARIES_OF_GLIBC = LIBRARY_C | LIBRARY_LOADER | LIBRARY_MATHS | LIBRARY_VECTOR_MATHS,
};

enum library_kind library_kind_of(const char *path);

enum code_kind {
    CODE_OTHER,
    CODE_ALLOCATING,
    CODE_UNMAPPING,     // gives pages back to the kernel
    CODE_RESIZING_HEAP, // brk, which only malloc calls
    CODE_COPYING,
    CODE_TRANSFER,   // a system call that reads or writes
    CODE_FILE_CALL,  // one that opens, looks up, changes or syncs a file
    CODE_TEXT_IO,    // reads or writes numbers as text
    CODE_CONVERTING, // a number to text, or back
    CODE_LOCKING,    // takes or frees a lock that only one can hold
    CODE_MAY_LOCK,   // a thread that is blocked in it waits for such a lock, but it may do other work too
    CODE_YIELDING,
    CODE_COLLECTING,  // garbage
    CODE_DISPATCHING, // Julia seeks the method for a call
    CODE_REFERENCE_BLAS,
    CODE_GPU_SYNC,
    CODE_TEAM_WAIT,    // for the other threads of a pool, or for work
    CODE_THREAD_START, // Python's threading module, on its way to a thread's function
    CODE_WORKER_START, // in a forked worker, the frames above it are its parent's
    CODE_KINDS
};

enum code_kind code_kind_of(const char *function, enum library_kind library);

// For a function through which Julia's runtime starts to compile or to collect garbage, the marker that
// stands for all that it runs. Null for any other.
const char *runtime_phase_of(const char *function);

// A library whose threads spin while they wait.
enum runtime {
    RUNTIME_NONE,
    RUNTIME_OPENMP,
    RUNTIME_OPENBLAS,
    RUNTIME_MKL,
    RUNTIME_TBB,
    RUNTIME_CUDA,
    RUNTIME_NCCL,
    RUNTIME_OF_CALLER, // for a function that any of them may wait in
};

enum runtime runtime_of_library(const char *path);

// The runtime for which a function does nothing itself but wait, in whichever library or program it is.
enum runtime runtime_waiting_in(const char *function);

const char *runtime_name(enum runtime runtime);

// By a program's name. All but the first run a script.
enum program_kind { PROGRAM_OTHER, PROGRAM_SHELL, PROGRAM_PYTHON, PROGRAM_SCRIPTING };

enum program_kind program_kind_of(const char *name);

// Whether a Python function, in the file at `path`, is a framework's that compiles or tunes kernels.
bool code_compiles_kernels(const char *function, const char *path);

// NVRTC, and the compilers that turn PTX into a GPU's own code as a program loads.
bool library_compiles_kernels(const char *path);

// Whether a library keeps the GPU memory that it gets in a cache or pool of its own.
bool library_caches_gpu_memory(const char *path);

// Whether a region is an NVTX range of one of NVIDIA's libraries.
bool region_is_a_librarys(const char *name);

enum kernel_kind { KERNEL_OTHER = 1, KERNEL_PRODUCT = 2, KERNEL_PLAIN_FP32_PRODUCT = 4 };

// A product is of matrices, or a convolution. A plain one uses no tensor cores.
enum kernel_kind kernel_kind_of(const char *symbol);
