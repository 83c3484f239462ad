// Whether a job and its GPU suit each other.
#include "analysis/findings/rules/rules.h"
#include "analysis/gpu/memory.h"
#include "analysis/gpu/work.h"
#include "core/match.h"

static bool is_python(const struct evidence *evidence, const struct site *site)
{
    return profile_function(evidence->analysis->profile, site->function)->language == LANGUAGE_PYTHON;
}

// Before Volta there are none, and no GTX has any.
static bool has_tensor_cores(const struct sheet *devices)
{
    SHEET_EACH (gpu_row, device, devices)
        if (device->used == 1 &&
            (!device->name ||
             fits_pattern(device->name, "*@(GTX|Tesla [KMP]|Quadro [KMP]|Quadro GP|TITAN X)*")))
            return false;
    return true;
}

bool judge_tensor_cores_idle(struct evidence *evidence, struct finding *finding)
{
    static const double most_percent = 20, saved_share = 0.7;
    const struct sheet *devices = evidence_gpus(evidence);
    if (!devices->row_count || !has_tensor_cores(devices))
        return false;
    struct gpu_products products = gpu_products_find(evidence->analysis, KERNEL_PLAIN_FP32_PRODUCT);
    const struct gpu_duty *duty = evidence_gpu_duty(evidence);
    double time_s = products.time_s / evidence->analysis->job.rank_count;
    double tensor_percent = duty->percents[PART_TENSOR_CORES];
    // A short trial of a long job is mostly start-up.
    double started_s =
        evidence->run_s - duty->startup_s[STARTUP_IMPORTING] - duty->startup_s[STARTUP_COMPILING];
    if (time_s < 0.1 * fmax(started_s, 0.25 * evidence->run_s) ||
        time_s < 0.3 * (duty->busy_s + duty->idle_s) || tensor_percent > most_percent)
        return false;
    AUTO(text_free)
    char *use = isnan(tensor_percent) ? NULL : text_format(" They were %.0f%% in use.", tensor_percent);
    finding_at_frame(finding, evidence, products.site.own_frame);
    finding->seconds = saved_share * time_s;
    finding->text = text_format("Matrix products in fp32 took %s s of GPU time, without the tensor cores.%s",
                                figure_seconds(time_s).text, use ?: "");
    finding->advice = text_copy(is_python(evidence, &products.site)
                                    ? "If less precision will do, use bf16 (fp16 before Ampere): in PyTorch, "
                                      "run the forward pass under "
                                      "torch.autocast(\"cuda\", torch.bfloat16). Or allow TF32: "
                                      "torch.set_float32_matmul_precision(\"high\")."
                                    : "If less precision will do, call cublasSetMathMode with "
                                      "CUBLAS_TF32_TENSOR_OP_MATH (from Ampere on), or "
                                      "use 16-bit inputs with cublasGemmEx.");
    return true;
}

// The smallest MIG slice has a seventh of the multiprocessors and an eighth of the memory. Twice that leaves
// room.
bool judge_gpu_oversized(struct evidence *evidence, struct finding *finding)
{
    static const double most_percent = 15, most_memory_share = 0.2, least_s = 2;
    const struct gpu_duty *duty = evidence_gpu_duty(evidence);
    double percent = fmax(duty->percents[PART_MULTIPROCESSORS], duty->percents[PART_MEMORY]);
    if (!(percent <= most_percent) || duty->busy_s + duty->idle_s < least_s ||
        evidence->analysis->job.rank_count > 1 || !totals_succeeded(&evidence->analysis->job))
        return false;
    const struct gpu_row *used = NULL;
    SHEET_EACH (gpu_row, device, evidence_gpus(evidence)) {
        if (device->used == 1 && used)
            return false;
        used = device->used == 1 ? device : used;
    }
    const struct range *memory = used ? &used->gauges[GAUGE_MEMORY] : NULL;
    if (!memory || !(memory->max <= most_memory_share * memory->limit))
        return false;
    finding->text =
        text_format("Once it had warmed up, the job kept %.0f%% of the GPU's multiprocessors active, and it "
                    "needed %s of its %s.",
                    duty->percents[PART_MULTIPROCESSORS], figure_bytes(memory->max).text,
                    figure_bytes(memory->limit).text);
    finding->advice =
        text_copy("As it is, it would fit a smaller GPU or a MIG slice, for which the queue may be "
                  "shorter. Or run several such jobs on this GPU, under MPS.");
    return true;
}

// A framework's compiling may pay for itself in faster kernels. The others' gains nothing.
bool judge_gpu_compiling(struct evidence *evidence, struct finding *finding)
{
    static const struct {
        const char *who, *advice;
    } compilers[COMPILERS] = {
        [COMPILER_FRAMEWORK] =
            {NULL, "A longer run may pay the same once. For short ones, keep the cache on a disk that all "
                   "jobs see (TORCHINDUCTOR_CACHE_DIR, TRITON_CACHE_DIR, JAX_COMPILATION_CACHE_DIR), or do "
                   "without torch.compile."},
        [COMPILER_CUDNN] =
            {"cuDNN",
             "It compiles for each new shape of input. If the shapes vary, pad them to a few sizes. For "
             "PyTorch's attention, you can instead call torch.backends.cuda.enable_cudnn_sdp(False)."},
        [COMPILER_DRIVER] =
            {"the driver",
             "If the program was built for another GPU, build it for this one (nvcc -arch=native). Or keep "
             "the compiled kernels: set CUDA_CACHE_PATH to a folder that all jobs see."},
        [COMPILER_PROGRAM] = {"NVRTC",
                              "Compile each kernel once, save its cubin, and load that in later runs."},
    };
    const struct gpu_duty *duty = evidence_gpu_duty(evidence);
    const char *who = compilers[duty->compiler].who;
    // What is compiled while a GPU works costs nothing.
    finding->seconds = duty->startup_s[STARTUP_COMPILING];
    SHEET_EACH (gpu_row, device, evidence_gpus(evidence))
        finding->seconds = fmin(finding->seconds, evidence->wall_s - device->busy_s);
    double least_s = who ? 0.25 * (evidence->wall_s - duty->startup_s[STARTUP_IMPORTING])
                         : fmax(0.25 * evidence->wall_s, duty->busy_s + duty->idle_s);
    if (finding->seconds < fmax(least_s, 5))
        return false;
    finding_at_frame(finding, evidence, duty->compiling_frame);
    struct figure time = figure_seconds(finding->seconds);
    finding->text =
        who ? text_format("Compiling kernels took %s s, mostly in %s.", time.text, who)
            : text_format("Compiling and tuning kernels took %s s, which is longer than they then ran.",
                          time.text);
    finding->advice = text_copy(compilers[duty->compiler].advice);
    return true;
}

void explain_gpu_refusal(struct evidence *evidence, struct finding *finding,
                         const struct refusal_row *refusal)
{
    struct buffer text = {0};
    buffer_format(&text, "A request for %s of GPU memory failed.", figure_bytes(refusal->size_bytes).text);
    AUTO(sheet_free) struct sheet lines = query_run(evidence->analysis, &gpu_memory_table);
    const struct gpu_row *device = NULL;
    SHEET_EACH (gpu_row, each, evidence_gpus(evidence))
        device = each->key == refusal->device ? each : device;
    bool is_too_large = device && refusal->size_bytes > device->gauges[GAUGE_MEMORY].limit;
    if (!is_too_large)
        name_holders(&lines, &text);
    if (device && device->other_processes > 0)
        buffer_text(&text, " Other processes were using the GPU too.");
    finding->text = text.bytes;
    bool is_script = is_python(evidence, &refusal->key);
    finding->advice = text_copy(
        is_too_large
            ? "That alone is more than the GPU has. Check how the size is worked out, or work in parts."
        : !is_script
            ? "Call cudaFree on what each step is done with, work on the data in parts, or use a larger GPU."
        : memory_fastest_growing(&lines)
            ? "Keep no tensor from one step to the next: a loss that is kept holds its whole graph, so keep "
              "loss.item(). Evaluate under torch.no_grad()."
            : "If it failed after some steps, keep no tensor from one to the next: keep loss.item(), and not "
              "the loss. Or else use a smaller batch, bf16 or activation checkpointing.");
}
