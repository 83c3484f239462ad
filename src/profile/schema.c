#include "profile/schema.h"

#include "base/compiler.h"

#include <stddef.h>

// clang-format off
#define COLUMN(type, member, kind, is_delta) \
    {offsetof(struct type, member), sizeof(((struct type *)0)->member), kind, is_delta}
// clang-format on
#define NUMBER(type, member) COLUMN(type, member, ROW_NONE, false)
#define DELTA(type, member) COLUMN(type, member, ROW_NONE, true)
#define ID(type, member, kind) COLUMN(type, member, kind, true)

static const struct column rank_columns[] = {
    NUMBER(rank, start_epoch_us),
    NUMBER(rank, launch_id),
    NUMBER(rank, memory_limit_kib),
    NUMBER(rank, machine_memory_kib),
    DELTA(rank, number),
    NUMBER(rank, size),
    ID(rank, command, ROW_STRING),
    ID(rank, directory, ROW_STRING),
    ID(rank, host, ROW_STRING),
    ID(rank, cpu_model, ROW_STRING),
    ID(rank, cpu_features, ROW_STRING),
    ID(rank, cpu_list, ROW_STRING),
    NUMBER(rank, cpu_limit_percent),
    NUMBER(rank, period_us),
    ID(rank, own_directories, ROW_STRING),
    ID(rank, version, ROW_STRING),
    NUMBER(rank, collector_pid),
    ID(rank, collector_identity, ROW_STRING),
    ID(rank, launcher, ROW_STRING),
    NUMBER(rank, flags),
    NUMBER(rank, page_bytes),
    NUMBER(rank, unbound_cores),
};

static const struct column process_columns[] = {
    DELTA(process, start_us),   ID(process, rank, ROW_RANK),      DELTA(process, pid),
    DELTA(process, parent_pid), ID(process, command, ROW_STRING),
};

static const struct column thread_columns[] = {
    DELTA(thread, start_us),
    ID(thread, process, ROW_PROCESS),
    DELTA(thread, tid),
};

static const struct column module_columns[] = {
    ID(module, path, ROW_STRING),
    ID(module, build_id, ROW_STRING),
    NUMBER(module, flags),
};

static const struct column file_columns[] = {
    ID(file, path, ROW_STRING),
    NUMBER(file, flags),
};

static const struct column function_columns[] = {
    ID(function, name, ROW_STRING), ID(function, module, ROW_MODULE), ID(function, file, ROW_FILE),
    NUMBER(function, line),         NUMBER(function, language),       NUMBER(function, flags),
};

static const struct column frame_columns[] = {
    ID(frame, function, ROW_FUNCTION),
    ID(frame, file, ROW_FILE),
    NUMBER(frame, line),
    NUMBER(frame, flags),
};

static const struct column stack_columns[] = {
    ID(stack, parent, ROW_STACK),
    ID(stack, frame, ROW_FRAME),
};

static const struct column region_columns[] = {
    ID(region, parent, ROW_REGION),
    ID(region, name, ROW_STRING),
};

static const struct column sample_columns[] = {
    DELTA(sample, time_us),         ID(sample, thread, ROW_THREAD), ID(sample, stack, ROW_STACK),
    ID(sample, region, ROW_REGION), ID(sample, event, ROW_STRING),  NUMBER(sample, state),
    NUMBER(sample, cpu_number),     NUMBER(sample, count),          NUMBER(sample, weight),
    NUMBER(sample, variance_ms2),   ID(sample, object, ROW_STRING),
};

static const struct column reading_columns[] = {
    DELTA(reading, time_us),        DELTA(reading, span_us),          DELTA(reading, user_us),
    NUMBER(reading, system_us),     DELTA(reading, memory_min_kib),   DELTA(reading, memory_mean_kib),
    DELTA(reading, memory_max_kib), DELTA(reading, machine_used_kib), NUMBER(reading, read_bytes),
    NUMBER(reading, written_bytes), NUMBER(reading, disk_read_bytes), NUMBER(reading, disk_written_bytes),
    NUMBER(reading, minor_faults),  NUMBER(reading, major_faults),    NUMBER(reading, switches),
    NUMBER(reading, threads),       ID(reading, rank, ROW_RANK),      NUMBER(reading, io_calls),
    NUMBER(reading, mpi_us),
};

static const struct column thread_use_columns[] = {
    DELTA(thread_use, time_us),         NUMBER(thread_use, running_us),   NUMBER(thread_use, starved_us),
    ID(thread_use, thread, ROW_THREAD), ID(thread_use, name, ROW_STRING), NUMBER(thread_use, ended),
    NUMBER(thread_use, is_main),        NUMBER(thread_use, biased_us),
};

static const struct column process_use_columns[] = {
    DELTA(process_use, time_us),        NUMBER(process_use, cpu_us),
    NUMBER(process_use, peak_kib),      ID(process_use, process, ROW_PROCESS),
    NUMBER(process_use, unsampled),     NUMBER(process_use, ended),
    NUMBER(process_use, threads),       NUMBER(process_use, read_bytes),
    NUMBER(process_use, written_bytes), NUMBER(process_use, has_exited),
};

static const struct column position_columns[] = {
    DELTA(position, time_us),         ID(position, thread, ROW_THREAD), ID(position, stack, ROW_STACK),
    ID(position, region, ROW_REGION), NUMBER(position, state),          ID(position, object, ROW_STRING),
};

static const struct column crash_columns[] = {
    NUMBER(crash, time_us),
    NUMBER(crash, signo),
    ID(crash, thread, ROW_THREAD),
    ID(crash, stack, ROW_STACK),
};

static const struct column source_columns[] = {
    ID(source, file, ROW_FILE),
    NUMBER(source, first_line),
    ID(source, text, ROW_STRING),
};

static const struct column address_columns[] = {
    DELTA(address, address),       NUMBER(address, weight_us),  ID(address, rank, ROW_RANK),
    ID(address, stack, ROW_STACK), NUMBER(address, span_bytes),
};

static const struct column code_columns[] = {
    NUMBER(code, address),       ID(code, function, ROW_FUNCTION),
    ID(code, bytes, ROW_STRING), ID(code, compiler, ROW_STRING),
    NUMBER(code, machine),
};

static const struct column note_columns[] = {
    NUMBER(note, lost_samples), ID(note, rank, ROW_RANK),     ID(note, what, ROW_STRING),
    ID(note, why, ROW_STRING),  ID(note, remedy, ROW_STRING),
};

static const struct column end_columns[] = {
    NUMBER(end, wall_us),
    NUMBER(end, user_us),
    NUMBER(end, system_us),
    NUMBER(end, peak_kib),
    NUMBER(end, read_bytes),
    NUMBER(end, written_bytes),
    NUMBER(end, disk_read_bytes),
    NUMBER(end, disk_written_bytes),
    NUMBER(end, minor_faults),
    NUMBER(end, major_faults),
    NUMBER(end, voluntary_switches),
    NUMBER(end, involuntary_switches),
    ID(end, rank, ROW_RANK),
    NUMBER(end, ending),
    NUMBER(end, code),
    NUMBER(end, left_running),
    NUMBER(end, io_calls),
};

static const struct column tally_columns[] = {
    NUMBER(tally, key),           ID(tally, thread, ROW_THREAD), NUMBER(tally, kind),
    ID(tally, name, ROW_STRING),  ID(tally, stack, ROW_STACK),   ID(tally, region, ROW_REGION),
    ID(tally, forms, ROW_STRING),
};

static const struct column count_columns[] = {
    DELTA(count, time_us),
    NUMBER(count, value),
    ID(count, tally, ROW_TALLY),
    NUMBER(count, counter),
};

static const struct column gpu_columns[] = {
    NUMBER(gpu, memory_bytes), NUMBER(gpu, power_limit_mw), ID(gpu, rank, ROW_RANK),
    ID(gpu, uuid, ROW_STRING), ID(gpu, name, ROW_STRING),   NUMBER(gpu, number),
    NUMBER(gpu, flags),
};

static const struct column gpu_reading_columns[] = {
    DELTA(gpu_reading, time_us),
    DELTA(gpu_reading, span_us),
    DELTA(gpu_reading, memory_min_kib),
    DELTA(gpu_reading, memory_mean_kib),
    DELTA(gpu_reading, memory_max_kib),
    DELTA(gpu_reading, job_memory_kib),
    NUMBER(gpu_reading, energy_mj),
    NUMBER(gpu_reading, throttled_us),
    NUMBER(gpu_reading, percent_min),
    NUMBER(gpu_reading, permille_mean),
    NUMBER(gpu_reading, percent_max),
    DELTA(gpu_reading, power_min_mw),
    DELTA(gpu_reading, power_mean_mw),
    DELTA(gpu_reading, power_max_mw),
    NUMBER(gpu_reading, throttle_reasons),
    NUMBER(gpu_reading, other_processes),
    NUMBER(gpu_reading, known),
    ID(gpu_reading, rank, ROW_RANK),
    ID(gpu_reading, uuid, ROW_STRING),
    NUMBER(gpu_reading, polls),
    NUMBER(gpu_reading, slowed_us),
    NUMBER(gpu_reading, effort_us),
    NUMBER(gpu_reading, parts_us[PART_MULTIPROCESSORS]),
    NUMBER(gpu_reading, parts_us[PART_WARPS]),
    NUMBER(gpu_reading, parts_us[PART_TENSOR_CORES]),
    NUMBER(gpu_reading, parts_us[PART_FP64]),
    NUMBER(gpu_reading, parts_us[PART_FP32]),
    NUMBER(gpu_reading, parts_us[PART_MEMORY]),
    NUMBER(gpu_reading, pcie_kib),
    NUMBER(gpu_reading, nvlink_kib),
};

static const struct column gpu_busy_columns[] = {
    DELTA(gpu_busy, time_us),     DELTA(gpu_busy, span_us),       NUMBER(gpu_busy, busy_ns),
    ID(gpu_busy, rank, ROW_RANK), ID(gpu_busy, uuid, ROW_STRING),
};

static const struct column gpu_span_columns[] = {
    DELTA(gpu_span, start_ns), NUMBER(gpu_span, duration_ns),      NUMBER(gpu_span, gaps_ns),
    NUMBER(gpu_span, count),   ID(gpu_span, process, ROW_PROCESS), ID(gpu_span, uuid, ROW_STRING),
    NUMBER(gpu_span, stream),  ID(gpu_span, name, ROW_STRING),     ID(gpu_span, stack, ROW_STACK),
};

static const struct column gpu_idle_columns[] = {
    ID(gpu_idle, thread, ROW_THREAD), ID(gpu_idle, stack, ROW_STACK), NUMBER(gpu_idle, state),
    NUMBER(gpu_idle, weight_us),      DELTA(gpu_idle, time_us),       DELTA(gpu_idle, since_us),
};

static const struct column renumbering_columns[] = {
    ID(renumbering, rank, ROW_RANK),
    NUMBER(renumbering, number),
    NUMBER(renumbering, size),
};

static const struct column line_count_columns[] = {
    DELTA(line_count, count),
    ID(line_count, rank, ROW_RANK),
    ID(line_count, file, ROW_FILE),
    DELTA(line_count, line),
};

static const struct column merging_columns[] = {
    NUMBER(merging, files),
    NUMBER(merging, running_ranks),
    ID(merging, problems, ROW_STRING),
};

static const struct column core_columns[] = {
    ID(core, rank, ROW_RANK),
    NUMBER(core, cpu_number),
    NUMBER(core, first_sibling),
};

static const struct column allocation_columns[] = {
    NUMBER(allocation, memory_mib), NUMBER(allocation, time_limit_s),  ID(allocation, rank, ROW_RANK),
    NUMBER(allocation, cpus),       NUMBER(allocation, cpus_per_task), NUMBER(allocation, has_gpus),
    NUMBER(allocation, job),        NUMBER(allocation, task),          NUMBER(allocation, start_epoch_s),
    NUMBER(allocation, array_size), NUMBER(allocation, job_cpus),
};

static const struct column binding_columns[] = {
    ID(binding, thread, ROW_THREAD),
    ID(binding, cpu_list, ROW_STRING),
    NUMBER(binding, cores),
};

static const struct column file_system_columns[] = {
    ID(file_system, rank, ROW_RANK),
    NUMBER(file_system, id),
    ID(file_system, path, ROW_STRING),
    ID(file_system, type, ROW_STRING),
};

static const struct column count_span_columns[] = {
    DELTA(count_span, time_us),
    DELTA(count_span, since_us),
    ID(count_span, tally, ROW_TALLY),
};

static const struct column failure_columns[] = {
    DELTA(failure, time_us),
    ID(failure, rank, ROW_RANK),
    DELTA(failure, pid),
    NUMBER(failure, status),
};

static const struct column holding_columns[] = {
    DELTA(holding, time_us),       NUMBER(holding, resident_kib),   NUMBER(holding, allocated_kib),
    ID(holding, rank, ROW_RANK),   ID(holding, device, ROW_STRING), NUMBER(holding, kind),
    ID(holding, stack, ROW_STACK), ID(holding, name, ROW_STRING),   NUMBER(holding, is_peak),
};

static const struct column refusal_columns[] = {
    DELTA(refusal, time_us),           NUMBER(refusal, bytes),          NUMBER(refusal, limit_kib),
    ID(refusal, process, ROW_PROCESS), ID(refusal, device, ROW_STRING), ID(refusal, stack, ROW_STACK),
};

// clang-format off
#define DEFINITION(type) {#type, sizeof(struct type), true, type##_columns, COUNT_OF(type##_columns)}
#define FACT(type) {#type, sizeof(struct type), false, type##_columns, COUNT_OF(type##_columns)}
// clang-format on

const struct schema schemas[ROW_KINDS] = {
    [ROW_STRING] = {.name = "string", .is_definition = true},
    [ROW_RANK] = DEFINITION(rank),
    [ROW_PROCESS] = DEFINITION(process),
    [ROW_THREAD] = DEFINITION(thread),
    [ROW_MODULE] = DEFINITION(module),
    [ROW_FILE] = DEFINITION(file),
    [ROW_FUNCTION] = DEFINITION(function),
    [ROW_FRAME] = DEFINITION(frame),
    [ROW_STACK] = DEFINITION(stack),
    [ROW_REGION] = DEFINITION(region),
    [ROW_SAMPLE] = FACT(sample),
    [ROW_READING] = FACT(reading),
    [ROW_THREAD_USE] = FACT(thread_use),
    [ROW_PROCESS_USE] = FACT(process_use),
    [ROW_CRASH] = FACT(crash),
    [ROW_POSITION] = FACT(position),
    [ROW_SOURCE] = FACT(source),
    [ROW_ADDRESS] = FACT(address),
    [ROW_CODE] = FACT(code),
    [ROW_NOTE] = FACT(note),
    [ROW_END] = FACT(end),
    [ROW_TALLY] = DEFINITION(tally),
    [ROW_COUNT] = FACT(count),
    [ROW_GPU] = FACT(gpu),
    [ROW_GPU_READING] = FACT(gpu_reading),
    [ROW_GPU_BUSY] = FACT(gpu_busy),
    [ROW_GPU_SPAN] = FACT(gpu_span),
    [ROW_GPU_IDLE] = FACT(gpu_idle),
    [ROW_RENUMBERING] = FACT(renumbering),
    [ROW_LINE_COUNT] = FACT(line_count),
    [ROW_MERGING] = FACT(merging),
    [ROW_FILE_SYSTEM] = FACT(file_system),
    [ROW_CORE] = FACT(core),
    [ROW_ALLOCATION] = FACT(allocation),
    [ROW_BINDING] = FACT(binding),
    [ROW_COUNT_SPAN] = FACT(count_span),
    [ROW_FAILURE] = FACT(failure),
    [ROW_HOLDING] = FACT(holding),
    [ROW_REFUSAL] = FACT(refusal),
};
