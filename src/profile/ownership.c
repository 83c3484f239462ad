#include "profile/ownership.h"

#include "base/compiler.h"
#include "base/hash.h"
#include "core/memo.h"

#include <fnmatch.h>
#include <string.h>

// Not /usr or /opt as a whole: users' own code lives in /usr/src, /usr/workspace and /opt/app too.
static const char *const system_roots[] = {
    "/usr/include",
    "/usr/lib",
    "/usr/lib64",
    "/usr/libexec",
    "/usr/share",
    "/usr/bin",
    "/usr/src/debug",
    "/usr/local/include",
    "/usr/local/lib",
    "/usr/local/lib64",
    "/usr/local/src/conda",
    "/lib",
    "/lib64",
    "/opt/rh",
    "/opt/intel",
    "/opt/nvidia",
    "/opt/cray",
    "/opt/conda",
    "/nix/store",
    "/gnu/store",
    "/cvmfs",
    "/rustc",
    "/opt/ohpc",
    "/opt/hpcx",
    "/usr/mpi",
};

// Installed packages and the folders that they were built in, wherever those are. `*` spans slashes too.
static const char *const package_patterns[] = {
    // Compilers, and libraries that are mostly headers
    "*/include/c++/*",
    "*/lib/gcc/*",
    "*/lib64/gcc/*",
    "*/lib/clang/*",
    "*/sysroot/usr/*",
    "/usr/local/cuda*",
    "/opt/rocm*",
    "*/hpc_sdk/*",
    "*/oneapi/*/include/*",
    "*/include/boost/*",
    "*/include/eigen3/*",
    // Python and R
    "*/site-packages/*",
    "*/lib/sonde/*",
    "*/dist-packages/*",
    "*/lib/python[23].*",
    "*/lib64/python[23].*",
    "*/include/python[23].*",
    "*/.pyenv/*",
    "*/lib/R/*",
    "*/lib64/R/*",
    "*-linux-gnu-library/*",
    "*/renv/library/*",
    // What PyTorch and Triton generate
    "*/torchinductor_*/*",
    "*/.triton/*",
    "*/torch_compile_cache/*",
    // conda
    "*/conda/envs/*",
    "*/conda/pkgs/*",
    "*/.conda/*",
    "*/conda-bld/*",
    "*/feedstock_root/*",
    "*-conda-linux-gnu/*",
    "*/envs/*/include/*",
    "*/miniconda/*",
    "*/miniconda[23]/*",
    "*/anaconda/*",
    "*/anaconda[23]/*",
    "*/miniforge/*",
    "*/miniforge3/*",
    "*/mambaforge/*",
    "*/micromamba/*",
    "*/.pixi/*",
    // Other package managers
    "*/opt/spack/*",
    "*/spack-stage*",
    "*/spack-src/*",
    "*/.spack-env/*",
    "*/easybuild/*",
    "*/_deps/*-src/*",
    "*/vcpkg_installed/*",
    "*/.conan*/*",
    "*/.linuxbrew/*",
    "*/.cargo/registry/*",
    // Snakemake translates these to Python, and its line numbers are those of the translation
    "*/Snakefile",
    "*.smk",
    // Where distributions build
    "/build/reproducible-path/*",
    "/builddir/build/*",
};

static const char base32_digits[] = "abcdefghijklmnopqrstuvwxyz234567";

// Spack installs in folders named NAME-VERSION-HASH, under a root of the site's choosing.
static bool has_spack_hash(const char *path)
{
    enum { HASH_LENGTH = 32 };
    for (const char *dash = strchr(path, '-'); dash; dash = strchr(dash + 1, '-'))
        if (strspn(dash + 1, base32_digits) == HASH_LENGTH && dash[1 + HASH_LENGTH] == '/')
            return true;
    return false;
}

// PyTorch's compiler names its files for their hash, as in xn/cxnkyl...z6p.py, wherever its cache is.
static bool has_inductor_hash(const char *path)
{
    enum { HASH_LENGTH = 51 };
    const char *name = strrchr(path, '/') + 1;
    return *name == 'c' && strspn(name + 1, base32_digits) == HASH_LENGTH && name[1 + HASH_LENGTH] == '.';
}

static bool is_under(const char *path, const char *directory)
{
    size_t length = strlen(directory);
    while (length > 0 && directory[length - 1] == '/')
        length--;
    return strncmp(path, directory, length) == 0 && path[length] == '/';
}

static bool is_installed(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(system_roots); i++)
        if (is_under(path, system_roots[i]))
            return true;
    for (size_t i = 0; i < COUNT_OF(package_patterns); i++)
        if (fnmatch(package_patterns[i], path, 0) == 0)
            return true;
    return has_spack_hash(path) || has_inductor_hash(path);
}

bool path_is_own(const char *path, const char *directories, size_t size)
{
    for (size_t at = 0; at < size; at += strlen(directories + at) + 1)
        if (is_under(path, directories + at))
            return true;
    if (size || path[0] != '/')
        return false;
    static struct memo memo; // for the many runs of a set
    uint64_t hash = hash_bytes(path, strlen(path));
    uint32_t is_own;
    return memo_recall(&memo, hash, &is_own) ? is_own : memo_keep(&memo, hash, !is_installed(path));
}
