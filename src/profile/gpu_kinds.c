// The part of code_kinds.h that is about GPUs.
#include "base/words.h"
#include "core/match.h"
#include "profile/code_kinds.h"

#include "base/compiler.h"

#include <fnmatch.h>
#include <string.h>

bool code_compiles_kernels(const char *function, const char *path)
{
    static const struct {
        const char *path, *function;
    } compilers[] = {
        {"*/torch/_dynamo/convert_frame.py", "*"},
        {"*/torch/_inductor/compile_fx.py", "*compile_fx*"},
        {"*/torch/_inductor/async_compile.py", "*"},
        {"*/torch/_inductor/runtime/triton_heuristics.py", "*.@(precompile|autotune_to_one_config)"},
        {"*/triton/compiler/compiler.py", "compile"},
        {"*/triton/runtime/build.py", "*"},
        {"*/triton/runtime/autotuner.py", "*_bench"},
        {"*/jax/_src/compiler.py", "*"},
        {"*/jax/_src/interpreters/mlir.py", "lower_jaxpr_to_module"},
        {"*/cupy/cuda/compiler.py", "*"},
        {"*/numba*/cuda/dispatcher.py", "*.compile"},
    };
    const char *name = path_name(path);
    for (size_t i = 0; i < COUNT_OF(compilers); i++)
        if (strcmp(name, path_name(compilers[i].path)) == 0 && fnmatch(compilers[i].path, path, 0) == 0 &&
            fits_pattern(function, compilers[i].function))
            return true;
    return false;
}

bool library_compiles_kernels(const char *path)
{
    return fits_pattern(path_name(path), "lib@(nvrtc|nvJitLink|nvidia-ptxjitcompiler|nvidia-nvvm)[.-]*");
}

bool library_caches_gpu_memory(const char *path)
{
    return fits_pattern(path_name(path), "@(libc10_cuda.|xla_cuda_plugin.|libtensorflow|librmm.)*") ||
           fnmatch("*/cupy/cuda/memory.*", path, 0) == 0;
}

bool region_is_a_librarys(const char *name)
{
    return fits_pattern(
        name, "@(nccl[A-Z]|cub::|thrust::|cublas[A-Z]|cudnn[A-Z]|cufft[A-Z]|cusolver[A-Z]|cusparse[A-Z])*");
}

// As cuBLAS, cuDNN and CUTLASS name them: volta_sgemm_128x64_nn, sm80_xmma_gemm_f32f32_f32f32_f32_tn and so
// on.
enum kernel_kind kernel_kind_of(const char *symbol)
{
    if (fits_pattern(symbol, "*@(_sgemm|_scudnn|_f32f32_f32f32_)*") &&
        !fits_pattern(symbol, "*@(tensor|tf32)*"))
        return KERNEL_PLAIN_FP32_PRODUCT;
    return fits_pattern(symbol, "*@(gemm|nvjet_|_xmma_|cudnn_|fmha_|flash_)*") ? KERNEL_PRODUCT
                                                                               : KERNEL_OTHER;
}
