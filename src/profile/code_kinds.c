#include "profile/code_kinds.h"

#include "base/hash.h"
#include "base/launchers.h"
#include "base/words.h"
#include "core/alloc.h"
#include "core/file.h"
#include "core/match.h"
#include "core/memo.h"

// The first that fits holds.
static const struct {
    enum library_kind kind;
    const char *pattern;
    bool is_for_path; // and not for the file's name alone
} libraries[] = {
    {LIBRARY_C, "@(libc.so|libc-2.|libpthread[.-]|linux-vdso.|[[]vdso])*"},
    {LIBRARY_LOADER, "ld-*.so*"},
    {LIBRARY_CXX, "libstdc++*"},
    {LIBRARY_FORTRAN, "@(libgfortran|libifcore|libflang)*"},
    {LIBRARY_MATHS, "@(libm.so|libm-2.)*"},
    {LIBRARY_VECTOR_MATHS, "libmvec[.-]*"},
    {LIBRARY_OPENMP, "@(libgomp|libomp[.-]|libiomp5|libnvomp)*"},
    {LIBRARY_GPU_DRIVER, "@(libcuda|libcupti).*"},
    {LIBRARY_MPI, "@(libmpi|libopen-pal|libopen-rte|libpmi|libucs.|libfabric.|libpsm|libhcoll.|mca_)*"},
    {LIBRARY_LAUNCHER, "@(" LAUNCHER_PATTERN "|" LAUNCHER_DAEMON_NAMES "|prte)"}, // prterun links to prte
    {LIBRARY_TUNED_BLAS, "*@(openblas|mkl|blis|atlas|flexiblas|libsci|armpl)*", true},
    {LIBRARY_BLAS, "@(libblas.|libRblas.|librefblas|libgslcblas)*"},
};

static enum library_kind match_library(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(libraries); i++)
        if (fits_pattern(libraries[i].is_for_path ? path : path_name(path), libraries[i].pattern))
            return libraries[i].kind;
    return LIBRARY_OTHER;
}

// The runs of a set have the same libraries, and matching them costs twice what reading a run does.
enum library_kind library_kind_of(const char *path)
{
    static struct memo memo;
    uint64_t hash = hash_bytes(path, strlen(path));
    uint32_t kind;
    return memo_recall(&memo, hash, &kind) ? kind : memo_keep(&memo, hash, match_library(path));
}

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

enum {
    ANYWHERE = ~0,
    RUNTIMES = LIBRARIES_OF_SYSTEM | LIBRARY_OPENMP | LIBRARY_GPU_DRIVER | LIBRARY_BLAS | LIBRARY_TUNED_BLAS,
};

static const char *const lock_words[] = {
    "mutex_lock",    "mutex_timedlock", "mutex_clocklock", "pthread_rwlock_", "GOMP_critical", "omp_set_lock",
    "kmpc_critical", "flock",           "lockf",           "mtx_lock",        "lll_lock_wait", NULL};

// The first that fits holds. Names are compared without the C library's prefixes.
static const struct {
    enum code_kind kind;
    int libraries;
    const char *const *patterns; // for the whole name
    const char *const *words;    // anywhere in it
} functions[] = {
    {CODE_ALLOCATING, ANYWHERE,
     LIST("malloc", "calloc", "realloc", "free", "cfree", "posix_memalign", "aligned_alloc", "memalign",
          "int_malloc", "int_free", "operator new*", "operator delete*")},
    {CODE_COPYING, ANYWHERE, LIST("memcpy*", "memmove*", "mempcpy*")},
    {CODE_TRANSFER, ANYWHERE,
     LIST("read", "write", "pread", "pwrite", "pread64", "pwrite64", "readv", "writev", "read_nocancel",
          "write_nocancel", "lseek", "lseek64", "llseek")},
    {CODE_FILE_CALL, LIBRARY_C,
     LIST("open", "open64*", "openat*", "open_nocancel", "close", "close_nocancel", "stat", "stat64", "statx",
          "lstat*", "fstat*", "xstat*", "lxstat*", "fxstat*", "access", "faccessat", "getdents*", "unlink*",
          "rename*", "mkdir*", "rmdir", "ftruncate*", "fsync", "fdatasync", "sendfile*", "copy_file_range")},
    {CODE_TEXT_IO, ANYWHERE,
     LIST("fprintf*", "printf", "printf_chk", "fscanf", "scanf", "isoc*_fscanf", "isoc*_scanf",
          "std::*stream*::_M_insert*", "std::*stream*::_M_extract*", "read_csv", "NDFrame.to_csv", "to_csv",
          "loadtxt", "genfromtxt", "savetxt", "read.table", "write.table")},
    {CODE_CONVERTING, LIBRARY_C, LIST("strto[df]*", "snprintf*", "vsnprintf*")},
    {CODE_LOCKING, ANYWHERE,
     LIST("pthread_mutex_*lock*", "pthread_spin_*lock", "GOMP_atomic_*", "omp_unset_lock",
          "kmpc_end_critical")},
    {CODE_LOCKING, RUNTIMES, .words = lock_words},
    {CODE_MAY_LOCK, ANYWHERE, .words = lock_words},
    {CODE_MAY_LOCK, ANYWHERE, .words = LIST("fcntl")},
    {CODE_YIELDING, ANYWHERE, LIST("sched_yield", "blas_thread_server")},
    {CODE_COLLECTING, ANYWHERE, LIST("[[]garbage collection]", "gc_collect_main", "PyGC_Collect")},
    {CODE_DISPATCHING, ANYWHERE, LIST("ijl_apply_generic")},
    // A tuned BLAS does its work in kernels, not in the routines that the standard names.
    {CODE_REFERENCE_BLAS, LIBRARY_BLAS, LIST("[sdcz]*_", "cblas_*")},
    {CODE_REFERENCE_BLAS, LIBRARY_OTHER, LIST("[sdcz]gemm_")},
    {CODE_GPU_SYNC, ANYWHERE, LIST("cu*Synchronize*", "[[]waiting in CUDA]")},
    {CODE_TEAM_WAIT, ANYWHERE, LIST("[[]waiting in Open*]", "[[]waiting in MKL]", "[[]waiting in TBB]")},
    {CODE_WORKER_START, ANYWHERE, LIST("BaseProcess._bootstrap")},
    {CODE_THREAD_START, ANYWHERE, LIST("Thread.*", "bootstrap", "bootstrap_inner", "run")},
    {CODE_RESIZING_HEAP, ANYWHERE, .words = LIST("brk")},
    {CODE_UNMAPPING, ANYWHERE, .words = LIST("munmap", "madvise")},
};

static const char *without_prefixes(const char *name)
{
    static const char *const prefixes[] = {"GI_", "libc_"};
    name += strspn(name, "_");
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (starts_with(name, prefixes[i]))
            name += strlen(prefixes[i]) + strspn(name + strlen(prefixes[i]), "_");
    return name;
}

// The first letters are compared here, since most names fail at once and fnmatch is slow to start.
static bool fits_any(const char *name, const char *const *patterns)
{
    for (; patterns && *patterns; patterns++)
        if ((**patterns == *name || **patterns == '[' || **patterns == '*') && !fnmatch(*patterns, name, 0))
            return true;
    return false;
}

static bool has_any(const char *name, const char *const *words)
{
    for (; words && *words; words++)
        if (strstr(name, *words))
            return true;
    return false;
}

enum code_kind code_kind_of(const char *function, enum library_kind library)
{
    const char *name = without_prefixes(function);
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        if (functions[i].libraries & (int)library &&
            (fits_any(name, functions[i].patterns) || has_any(name, functions[i].words)))
            return functions[i].kind;
    return CODE_OTHER;
}

// They are in Julia's gf.c, ast.c, gc-stock.c and safepoint.c. What it exports starts with "ijl_".
const char *runtime_phase_of(const char *function)
{
    const char *name = text_after(function + (*function == 'i'), "jl_");
    if (name && fits_pattern(name, "@(compile_method_*|compile_codeinst*|type_infer|expand*|lower|parse)"))
        return "[compiling]";
    if (name && fits_pattern(name, "@(gc_collect|*_gc_threadfun|safepoint_wait_gc)"))
        return "[garbage collection]";
    return NULL;
}

static const struct {
    const char *name;
    const char *file; // a pattern for the library's name
    const char *const *functions;
} runtimes[] = {
    [RUNTIME_OPENMP] = {"OpenMP", NULL,
                        LIST("gomp_*barrier_wait*", "kmp_wait_*", "kmp_flag*::wait", "kmp_hyper_barrier_*")},
    [RUNTIME_OPENBLAS] = {"OpenBLAS", "lib*openblas*", LIST("blas_thread_server", "exec_blas_async_wait")},
    // The threads of its factorisations ask for a task again and again, until there is one.
    [RUNTIME_MKL] = {"MKL", "libmkl_*",
                     LIST("mkl_serv_thread_yield", "mkl_serv_trylock*", "mkl_serv_unlock*",
                          "mkl_lapack_busy_wait", "mkl_*thread_team_ctxt_get_task*",
                          "thread_team_ctxt_get_task_callback", "mkl_lapack_cdag1d_probe_task",
                          "cdag1d_next_task")},
    [RUNTIME_TBB] = {"TBB", "libtbb[-.0-9]*", LIST("tbb::*::receive_or_steal_task*")},
    [RUNTIME_CUDA] = {"CUDA", NULL,
                      LIST("cuCtxSynchronize*", "cuStreamSynchronize*", "cuEventSynchronize",
                           "cudaDeviceSynchronize", "cudaStreamSynchronize*", "cudaEventSynchronize")},
    [RUNTIME_NCCL] = {"NCCL", "libnccl.*", LIST("ncclProxyProgress")},
    [RUNTIME_OF_CALLER] = {.functions = LIST("sched_yield")},
};

enum runtime runtime_of_library(const char *path)
{
    enum library_kind library = library_kind_of(path);
    if (library & (LIBRARY_OPENMP | LIBRARY_GPU_DRIVER))
        return library == LIBRARY_OPENMP ? RUNTIME_OPENMP : RUNTIME_CUDA;
    if (fits_pattern(path, "*/openblas-*/lib@(blas|lapack).so*")) // Debian's copies, under the standard names
        return RUNTIME_OPENBLAS;
    for (size_t i = 0; i < COUNT_OF(runtimes); i++)
        if (runtimes[i].file && fits_pattern(path_name(path), runtimes[i].file))
            return (enum runtime)i;
    return RUNTIME_NONE;
}

enum runtime runtime_waiting_in(const char *function)
{
    const char *name = without_prefixes(function);
    for (size_t i = 0; i < COUNT_OF(runtimes); i++)
        if (fits_any(name, runtimes[i].functions))
            return (enum runtime)i;
    return RUNTIME_NONE;
}

const char *runtime_name(enum runtime runtime)
{
    return runtimes[runtime].name;
}

enum program_kind program_kind_of(const char *name)
{
    if (fits_pattern(name, "?(ba|da|k|z|c|tc)sh"))
        return PROGRAM_SHELL;
    if (fits_pattern(name, "python*([0-9.t])"))
        return PROGRAM_PYTHON;
    return fits_pattern(name, "@(R|Rscript|perl|ruby|julia)") ? PROGRAM_SCRIPTING : PROGRAM_OTHER;
}
