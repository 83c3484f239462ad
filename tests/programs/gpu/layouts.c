// Compiles only if sonde's declarations agree with NVIDIA's headers. Those that are not installed are left
// out.
#include "hardware/nvidia/cupti.h"
#include "hardware/nvidia/driver.h"
#include "hardware/nvidia/nvml.h"
#include "hardware/nvidia/nvtx.h"

#define SAME(ours, theirs) _Static_assert((long)(ours) == (long)(theirs), #ours)
#define MEMBER(ours, member, theirs, their_member)                       \
    SAME(offsetof(struct ours, member), offsetof(theirs, their_member)); \
    SAME(sizeof(((struct ours *)0)->member), sizeof(((theirs *)0)->their_member))

#if __has_include(<cupti.h>)
#include <cupti.h>

#define ATTRIBUTE(name) SAME(ATTRIBUTE_##name, CU_DEVICE_ATTRIBUTE_##name)
ATTRIBUTE(MAX_THREADS_PER_BLOCK);
ATTRIBUTE(MAX_BLOCK_DIM_X);
ATTRIBUTE(MAX_BLOCK_DIM_Y);
ATTRIBUTE(MAX_BLOCK_DIM_Z);
ATTRIBUTE(MAX_GRID_DIM_X);
ATTRIBUTE(MAX_GRID_DIM_Y);
ATTRIBUTE(MAX_GRID_DIM_Z);
ATTRIBUTE(MAX_SHARED_MEMORY_PER_BLOCK);
ATTRIBUTE(TOTAL_CONSTANT_MEMORY);
ATTRIBUTE(WARP_SIZE);
ATTRIBUTE(MAX_PITCH);
ATTRIBUTE(MAX_REGISTERS_PER_BLOCK);
ATTRIBUTE(CLOCK_RATE);
ATTRIBUTE(TEXTURE_ALIGNMENT);
ATTRIBUTE(MULTIPROCESSOR_COUNT);
ATTRIBUTE(KERNEL_EXEC_TIMEOUT);
ATTRIBUTE(MEMORY_CLOCK_RATE);
ATTRIBUTE(MAX_THREADS_PER_MULTIPROCESSOR);
ATTRIBUTE(ASYNC_ENGINE_COUNT);
ATTRIBUTE(COMPUTE_CAPABILITY_MAJOR);
ATTRIBUTE(COMPUTE_CAPABILITY_MINOR);
ATTRIBUTE(MAX_SHARED_MEMORY_PER_MULTIPROCESSOR);
ATTRIBUTE(MAX_REGISTERS_PER_MULTIPROCESSOR);
ATTRIBUTE(MAX_BLOCKS_PER_MULTIPROCESSOR);
ATTRIBUTE(RESERVED_SHARED_MEMORY_PER_BLOCK);

SAME(CUPTI_IS_TAKEN, CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED);
SAME(CUPTI_FLUSH_FORCED, CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
SAME(CUPTI_DOMAIN_DRIVER, CUPTI_CB_DOMAIN_DRIVER_API);
SAME(CUPTI_DOMAIN_RESOURCE, CUPTI_CB_DOMAIN_RESOURCE);
SAME(CUPTI_CONTEXT_CREATED, CUPTI_CBID_RESOURCE_CONTEXT_CREATED);
SAME(CUPTI_ENTERING, CUPTI_API_ENTER);
SAME(CUPTI_COPY_IS_ASYNC, CUPTI_ACTIVITY_FLAG_MEMCPY_ASYNC);
SAME(CUPTI_COPY, CUPTI_ACTIVITY_KIND_MEMCPY);
SAME(CUPTI_MEMSET, CUPTI_ACTIVITY_KIND_MEMSET);
SAME(CUPTI_KERNEL, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
SAME(CUPTI_OVERHEAD, CUPTI_ACTIVITY_KIND_OVERHEAD);
SAME(CUPTI_PEER_COPY, CUPTI_ACTIVITY_KIND_MEMCPY2);
SAME(CUPTI_HOST_TO_DEVICE, CUPTI_ACTIVITY_MEMCPY_KIND_HTOD);
SAME(CUPTI_DEVICE_TO_HOST, CUPTI_ACTIVITY_MEMCPY_KIND_DTOH);
SAME(CUPTI_HOST_TO_ARRAY, CUPTI_ACTIVITY_MEMCPY_KIND_HTOA);
SAME(CUPTI_ARRAY_TO_HOST, CUPTI_ACTIVITY_MEMCPY_KIND_ATOH);
SAME(CUPTI_ARRAY_TO_ARRAY, CUPTI_ACTIVITY_MEMCPY_KIND_ATOA);
SAME(CUPTI_ARRAY_TO_DEVICE, CUPTI_ACTIVITY_MEMCPY_KIND_ATOD);
SAME(CUPTI_DEVICE_TO_ARRAY, CUPTI_ACTIVITY_MEMCPY_KIND_DTOA);
SAME(CUPTI_DEVICE_TO_DEVICE, CUPTI_ACTIVITY_MEMCPY_KIND_DTOD);
SAME(CUPTI_HOST_TO_HOST, CUPTI_ACTIVITY_MEMCPY_KIND_HTOH);
SAME(CUPTI_PEER_TO_PEER, CUPTI_ACTIVITY_MEMCPY_KIND_PTOP);
SAME(CUPTI_PAGEABLE, CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE);
SAME(CUPTI_PINNED, CUPTI_ACTIVITY_MEMORY_KIND_PINNED);
SAME(CUPTI_MANAGED, CUPTI_ACTIVITY_MEMORY_KIND_MANAGED);
SAME(CUPTI_MANAGED_STATIC, CUPTI_ACTIVITY_MEMORY_KIND_MANAGED_STATIC);

#if CUPTI_API_VERSION >= 130200
typedef CUpti_ActivityKernel11 their_kernel;
typedef CUpti_ActivityMemcpy6 their_copy;
#elif CUPTI_API_VERSION >= 130000
typedef CUpti_ActivityKernel10 their_kernel;
typedef CUpti_ActivityMemcpy6 their_copy;
#else
typedef CUpti_ActivityKernel9 their_kernel;
typedef CUpti_ActivityMemcpy5 their_copy;
#endif

#define KERNEL(theirs)                                                       \
    MEMBER(cupti_kernel, start_ns, theirs, start);                           \
    MEMBER(cupti_kernel, end_ns, theirs, end);                               \
    MEMBER(cupti_kernel, device, theirs, deviceId);                          \
    MEMBER(cupti_kernel, context, theirs, contextId);                        \
    MEMBER(cupti_kernel, stream, theirs, streamId);                          \
    MEMBER(cupti_kernel, cache_configuration, theirs, cacheConfig);          \
    MEMBER(cupti_kernel, registers, theirs, registersPerThread);             \
    MEMBER(cupti_kernel, grid[0], theirs, gridX);                            \
    MEMBER(cupti_kernel, grid[2], theirs, gridZ);                            \
    MEMBER(cupti_kernel, block[0], theirs, blockX);                          \
    MEMBER(cupti_kernel, block[2], theirs, blockZ);                          \
    MEMBER(cupti_kernel, static_shared_bytes, theirs, staticSharedMemory);   \
    MEMBER(cupti_kernel, dynamic_shared_bytes, theirs, dynamicSharedMemory); \
    MEMBER(cupti_kernel, correlation, theirs, correlationId);                \
    MEMBER(cupti_kernel, name, theirs, name)
KERNEL(their_kernel);
KERNEL(CUpti_ActivityKernel5); // the first of CUDA 11, whose CUPTI a program may have loaded
KERNEL(CUpti_ActivityKernel8); // and the last

#define TRANSFER(theirs)                            \
    MEMBER(cupti_copy, bytes, theirs, bytes);       \
    MEMBER(cupti_copy, start_ns, theirs, start);    \
    MEMBER(cupti_copy, end_ns, theirs, end);        \
    MEMBER(cupti_copy, device, theirs, deviceId);   \
    MEMBER(cupti_copy, context, theirs, contextId); \
    MEMBER(cupti_copy, stream, theirs, streamId)
TRANSFER(their_copy);
TRANSFER(CUpti_ActivityMemcpy3);
TRANSFER(CUpti_ActivityMemset2);
TRANSFER(CUpti_ActivityMemset4);
TRANSFER(CUpti_ActivityMemcpyPtoP4);

MEMBER(cupti_copy, direction, their_copy, copyKind);
MEMBER(cupti_copy, source_memory, their_copy, srcKind);
MEMBER(cupti_copy, target_memory, their_copy, dstKind);
MEMBER(cupti_copy, flags, their_copy, flags);
MEMBER(cupti_copy, correlation, their_copy, correlationId);
MEMBER(cupti_copy, correlation, CUpti_ActivityMemset4, correlationId);
MEMBER(cupti_peer_copy, correlation, CUpti_ActivityMemcpyPtoP4, correlationId);

#if CUPTI_API_VERSION >= 22
SAME(CUPTI_QUEUE_WAS_FULL, CUPTI_ACTIVITY_OVERHEAD_COMMAND_BUFFER_FULL);
MEMBER(cupti_overhead, cause, CUpti_ActivityOverhead3, overheadKind);
MEMBER(cupti_overhead, start_ns, CUpti_ActivityOverhead3, start);
MEMBER(cupti_overhead, end_ns, CUpti_ActivityOverhead3, end);
MEMBER(cupti_overhead, correlation, CUpti_ActivityOverhead3, correlationId);
MEMBER(cupti_overhead, details, CUpti_ActivityOverhead3, overheadData);
#endif

MEMBER(cupti_call, phase, CUpti_CallbackData, callbackSite);
MEMBER(cupti_call, function, CUpti_CallbackData, functionName);
MEMBER(cupti_call, correlation, CUpti_CallbackData, correlationId);
SAME(CUPTI_CURRENT_DEVICE_CALL, CUPTI_DRIVER_TRACE_CBID_cuCtxGetDevice);
SAME(DRIVER_NOT_READY, CUDA_ERROR_NOT_READY);
SAME(DRIVER_UNTIMED_EVENT, CU_EVENT_DISABLE_TIMING);
SAME(DRIVER_OUT_OF_MEMORY, CUDA_ERROR_OUT_OF_MEMORY);
SAME(DRIVER_ON_DEVICE, CU_MEM_LOCATION_TYPE_DEVICE);
MEMBER(driver_allocation, place, CUmemAllocationProp, location.type);
MEMBER(driver_allocation, device, CUmemAllocationProp, location.id);
MEMBER(driver_launch, grid[0], CUlaunchConfig, gridDimX);
MEMBER(driver_launch, grid[2], CUlaunchConfig, gridDimZ);

// Each of these is that argument of its function, counting from 0.
#define ARGUMENT(function, name, index) SAME(offsetof(function##_params, name), (index) * sizeof(uint64_t))
ARGUMENT(cuLaunchKernel, gridDimX, 1);
ARGUMENT(cuLaunchKernelEx, f, 1);
ARGUMENT(cuGraphLaunch, hGraph, 0);
ARGUMENT(cuMemcpyAsync, ByteCount, 2);
ARGUMENT(cuMemcpyHtoD_v2, ByteCount, 2);
ARGUMENT(cuMemsetD8Async, N, 2);
ARGUMENT(cuGetProcAddress_v2, cudaVersion, 2);
ARGUMENT(cuMemAlloc_v2, bytesize, 1);
ARGUMENT(cuMemAllocAsync, bytesize, 1);
ARGUMENT(cuMemAllocFromPoolAsync, bytesize, 1);
ARGUMENT(cuMemAllocManaged, bytesize, 1);
ARGUMENT(cuMemAllocPitch_v2, Height, 3);
ARGUMENT(cuMemCreate, size, 1);
ARGUMENT(cuMemMap, size, 1);
ARGUMENT(cuMemUnmap, size, 1);

SAME(CUPTI_MIGRATION, CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER);
SAME(CUPTI_MIGRATED_TO_DEVICE, CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD);
SAME(CUPTI_MIGRATED_TO_HOST, CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOH);
SAME(CUPTI_ON_ALL_DEVICES, CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_SCOPE_PROCESS_ALL_DEVICES);
SAME(sizeof(struct cupti_migration_choice), sizeof(CUpti_ActivityUnifiedMemoryCounterConfig));
MEMBER(cupti_migration_choice, direction, CUpti_ActivityUnifiedMemoryCounterConfig, kind);
MEMBER(cupti_migration_choice, is_on, CUpti_ActivityUnifiedMemoryCounterConfig, enable);
#define MIGRATION(theirs)                                    \
    MEMBER(cupti_migration, direction, theirs, counterKind); \
    MEMBER(cupti_migration, bytes, theirs, value);           \
    MEMBER(cupti_migration, start_ns, theirs, start);        \
    MEMBER(cupti_migration, end_ns, theirs, end);            \
    MEMBER(cupti_migration, source, theirs, srcId);          \
    MEMBER(cupti_migration, target, theirs, dstId)
MIGRATION(CUpti_ActivityUnifiedMemoryCounter2);
#if CUPTI_API_VERSION >= 130000
MIGRATION(CUpti_ActivityUnifiedMemoryCounter3);
#endif

MEMBER(cupti_resource, context, CUpti_ResourceData, context);
#endif

#if __has_include(<nvml.h>)
#include <nvml.h>

SAME(NVML_NEEDS_MORE_ROOM, NVML_ERROR_INSUFFICIENT_SIZE);
SAME(NVML_HAS_NO_DRIVER, NVML_ERROR_DRIVER_NOT_LOADED);
SAME(NVML_TEXT_BYTES, NVML_DEVICE_UUID_V2_BUFFER_SIZE);
SAME(NVML_MEMORY_VERSION, nvmlMemory_v2);
SAME(NVML_MULTIPROCESSOR_CLOCK, NVML_CLOCK_SM);
SAME(THROTTLE_POWER_CAP, nvmlClocksThrottleReasonSwPowerCap);
SAME(THROTTLE_HARDWARE, nvmlClocksThrottleReasonHwSlowdown);
SAME(THROTTLE_SOFTWARE_THERMAL, nvmlClocksThrottleReasonSwThermalSlowdown);
SAME(THROTTLE_HARDWARE_THERMAL, nvmlClocksThrottleReasonHwThermalSlowdown);
SAME(THROTTLE_POWER_BRAKE, nvmlClocksThrottleReasonHwPowerBrakeSlowdown);
SAME(sizeof(struct nvml_old_process), sizeof(nvmlProcessInfo_v1_t));
SAME(sizeof(struct nvml_process), sizeof(nvmlProcessInfo_v2_t));
SAME(sizeof(struct nvml_utilisation), sizeof(nvmlUtilization_t));

SAME(METRIC_MULTIPROCESSORS, NVML_GPM_METRIC_SM_UTIL);
SAME(METRIC_OCCUPANCY, NVML_GPM_METRIC_SM_OCCUPANCY);
SAME(METRIC_TENSOR, NVML_GPM_METRIC_ANY_TENSOR_UTIL);
SAME(METRIC_MEMORY_BANDWIDTH, NVML_GPM_METRIC_DRAM_BW_UTIL);
SAME(METRIC_FP64, NVML_GPM_METRIC_FP64_UTIL);
SAME(METRIC_FP32, NVML_GPM_METRIC_FP32_UTIL);
SAME(METRIC_PCIE_SENT, NVML_GPM_METRIC_PCIE_TX_PER_SEC);
SAME(METRIC_PCIE_RECEIVED, NVML_GPM_METRIC_PCIE_RX_PER_SEC);
SAME(METRIC_NVLINK_SENT, NVML_GPM_METRIC_NVLINK_TOTAL_TX_PER_SEC);
SAME(METRIC_NVLINK_RECEIVED, NVML_GPM_METRIC_NVLINK_TOTAL_RX_PER_SEC);
SAME(NVML_GPM_VERSION, NVML_GPM_METRICS_GET_VERSION);
SAME(NVML_GPM_VERSION, NVML_GPM_SUPPORT_VERSION);
SAME(sizeof(struct nvml_metric), sizeof(nvmlGpmMetric_t));
MEMBER(nvml_support, is_supported, nvmlGpmSupport_t, isSupportedDevice);
MEMBER(nvml_metric, error, nvmlGpmMetric_t, nvmlReturn);
MEMBER(nvml_metric, value, nvmlGpmMetric_t, value);
MEMBER(nvml_comparison, count, nvmlGpmMetricsGet_t, numMetrics);
MEMBER(nvml_comparison, earlier, nvmlGpmMetricsGet_t, sample1);
MEMBER(nvml_comparison, later, nvmlGpmMetricsGet_t, sample2);
MEMBER(nvml_comparison, metrics[0], nvmlGpmMetricsGet_t, metrics[0]);

MEMBER(nvml_memory, total, nvmlMemory_v2_t, total);
MEMBER(nvml_memory, free, nvmlMemory_v2_t, free);
MEMBER(nvml_memory, used, nvmlMemory_v2_t, used);

MEMBER(nvml_old_memory, total, nvmlMemory_t, total);
MEMBER(nvml_old_memory, free, nvmlMemory_t, free);
MEMBER(nvml_old_memory, used, nvmlMemory_t, used);
MEMBER(nvml_utilisation, gpu_percent, nvmlUtilization_t, gpu);
MEMBER(nvml_old_process, memory_bytes, nvmlProcessInfo_v1_t, usedGpuMemory);
MEMBER(nvml_process, memory_bytes, nvmlProcessInfo_v2_t, usedGpuMemory);
#endif

#if __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>

SAME(NVTX_CALLBACKS_TABLE, NVTX_ETID_CALLBACKS);
SAME(NVTX_CORE, NVTX_CB_MODULE_CORE);
SAME(NVTX_START_EVENT, NVTX_CBID_CORE_RangeStartEx);
SAME(NVTX_START_TEXT, NVTX_CBID_CORE_RangeStartA);
SAME(NVTX_START_WIDE, NVTX_CBID_CORE_RangeStartW);
SAME(NVTX_DOMAIN_START_EVENT, NVTX_CBID_CORE2_DomainRangeStartEx);
SAME(NVTX_PUSH_EVENT, NVTX_CBID_CORE_RangePushEx);
SAME(NVTX_PUSH_TEXT, NVTX_CBID_CORE_RangePushA);
SAME(NVTX_PUSH_WIDE, NVTX_CBID_CORE_RangePushW);
SAME(NVTX_POP, NVTX_CBID_CORE_RangePop);
SAME(NVTX_DOMAINS, NVTX_CB_MODULE_CORE2);
SAME(NVTX_DOMAIN_PUSH_EVENT, NVTX_CBID_CORE2_DomainRangePushEx);
SAME(NVTX_DOMAIN_POP, NVTX_CBID_CORE2_DomainRangePop);
SAME(NVTX_REGISTER_TEXT, NVTX_CBID_CORE2_DomainRegisterStringA);
SAME(NVTX_REGISTER_WIDE, NVTX_CBID_CORE2_DomainRegisterStringW);
SAME(NVTX_END, NVTX_CBID_CORE_RangeEnd);
SAME(NVTX_DOMAIN_END, NVTX_CBID_CORE2_DomainRangeEnd);
SAME(NVTX_DOMAIN_CREATE_TEXT, NVTX_CBID_CORE2_DomainCreateA);
SAME(NVTX_DOMAIN_CREATE_WIDE, NVTX_CBID_CORE2_DomainCreateW);
SAME(NVTX_TEXT, NVTX_MESSAGE_TYPE_ASCII);
SAME(NVTX_WIDE, NVTX_MESSAGE_TYPE_UNICODE);
SAME(NVTX_REGISTERED, NVTX_MESSAGE_TYPE_REGISTERED);

MEMBER(nvtx_event, size, nvtxEventAttributes_t, size);
MEMBER(nvtx_event, payload_type, nvtxEventAttributes_t, payloadType);
MEMBER(nvtx_event, payload, nvtxEventAttributes_t, payload);
MEMBER(nvtx_event, message_type, nvtxEventAttributes_t, messageType);
MEMBER(nvtx_event, message, nvtxEventAttributes_t, message);
MEMBER(nvtx_callbacks, functions_of, NvtxExportTableCallbacks, GetModuleFunctionTable);
#endif

#if __has_include(<nvtx3/nvToolsExtPayload.h>)
#include <nvtx3/nvToolsExtPayload.h>

SAME(NVTX_PAYLOADS, NVTX_EXT_PAYLOAD_MODULEID);
SAME(NVTX_EXT_PAYLOAD_COMPATID >= NVTX_FIRST_PAYLOAD_VERSION &&
         NVTX_EXT_PAYLOAD_COMPATID <= NVTX_LAST_PAYLOAD_VERSION,
     1);
SAME(NVTX_REGISTER_SCHEMA, NVTX3EXT_CBID_nvtxPayloadSchemaRegister);
SAME(NVTX_PUSH_PAYLOAD, NVTX3EXT_CBID_nvtxRangePushPayload);
SAME(NVTX_POP_PAYLOAD, NVTX3EXT_CBID_nvtxRangePopPayload);
SAME(NVTX_HAS_SCHEMA, (uint32_t)NVTX_PAYLOAD_TYPE_EXT);
SAME(sizeof(struct nvtx_schema_entry), sizeof(nvtxPayloadSchemaEntry_t));
MEMBER(nvtx_extension, module, nvtxExtModuleInfo_t, moduleId);
MEMBER(nvtx_extension, version, nvtxExtModuleInfo_t, compatId);
MEMBER(nvtx_extension, segment_count, nvtxExtModuleInfo_t, segmentsCount);
MEMBER(nvtx_extension, segments, nvtxExtModuleInfo_t, segments);
MEMBER(nvtx_segment, slot_count, nvtxExtModuleSegment_t, slotCount);
MEMBER(nvtx_segment, slots, nvtxExtModuleSegment_t, functionSlots);
MEMBER(nvtx_schema, entries, nvtxPayloadSchemaAttr_t, entries);
MEMBER(nvtx_schema, entry_count, nvtxPayloadSchemaAttr_t, numEntries);
MEMBER(nvtx_schema, id, nvtxPayloadSchemaAttr_t, schemaId);
MEMBER(nvtx_schema_entry, name, nvtxPayloadSchemaEntry_t, name);
MEMBER(nvtx_payload, size, nvtxPayloadData_t, size);
MEMBER(nvtx_payload, data, nvtxPayloadData_t, payload);
#endif
