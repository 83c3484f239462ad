#include "profile/ownership.h"

#include "base/compiler.h"

#include <string.h>

// Not /usr or /opt as a whole: users' own code lives in /usr/src, /usr/workspace and /opt/app too.
static const char *const system_roots[] = {
    "/usr/include",   "/usr/lib",         "/usr/lib64",           "/usr/libexec",
    "/usr/share",     "/usr/bin",         "/usr/src/debug",       "/usr/local/include",
    "/usr/local/lib", "/usr/local/lib64", "/usr/local/src/conda", "/lib",
    "/lib64",         "/opt/rh",          "/opt/intel",           "/opt/nvidia",
    "/opt/cray",      "/opt/conda",       "/nix/store",           "/gnu/store",
    "/cvmfs",         "/rustc",
};

// Installed packages, wherever they are.
static const char *const package_marks[] = {
    "/site-packages/", "/dist-packages/", "/lib/python3",      "/lib/R/",       "-linux-gnu-library/",
    "/include/c++/",   "/lib/gcc/",       "/lib/clang/",       "/sysroot/usr/", "/usr/local/cuda",
    "/opt/spack/",     "/spack-stage",    "/spack-src/",       "/.spack-env/",  "/easybuild/",
    "/conda-bld/",     "/.conda/",        "/conda/envs/",      "/conda/pkgs/",  "/feedstock_root/",
    "/miniconda",      "/anaconda",       "/miniforge",        "/mambaforge",   "/micromamba/",
    "/.pixi/",         "/.pyenv/",        "/.cargo/registry/",
};

static bool is_under(const char *path, const char *directory)
{
    size_t length = strlen(directory);
    while (length > 0 && directory[length - 1] == '/')
        length--;
    return strncmp(path, directory, length) == 0 && path[length] == '/';
}

bool path_is_own(const char *path, const char *directories, size_t size)
{
    for (size_t at = 0; at < size; at += strlen(directories + at) + 1)
        if (is_under(path, directories + at))
            return true;
    if (size || path[0] != '/')
        return false;
    for (size_t i = 0; i < COUNT_OF(system_roots); i++)
        if (is_under(path, system_roots[i]))
            return false;
    for (size_t i = 0; i < COUNT_OF(package_marks); i++)
        if (strstr(path, package_marks[i]))
            return false;
    return true;
}
