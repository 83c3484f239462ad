#include "hardware/counters/groups.h"

#include "tlb_events.h"

// Where perf has a name that means the same on all CPUs, it is used. The rest are libpfm4's, for Intel, AMD
// and Arm in that order.

#define INTEL_FP "FP_ARITH_INST_RETIRED:"
#define ZEN_L2 "CORE_TO_L2_CACHEABLE_REQUEST_ACCESS_STATUS"
#define ZEN_L2_MISSES ZEN_L2 ":IC_FILL_MISS:LS_RD_BLK_C"
#define ZEN_L2_HITS \
    ":IC_FILL_HIT_S:IC_FILL_HIT_X:LS_RD_BLK_X:LS_RD_BLK_L_HIT_S:LS_RD_BLK_L_HIT_X:LS_RD_BLK_C_S"

// Linux has no LLC events for Zen. A core's fills from beyond its L2, and those from memory, stand in.
#define ZEN2_FILLS "DATA_CACHE_REFILLS_FROM_SYSTEM"
#define ZEN_FILLS "DEMAND_DATA_CACHE_FILLS_FROM_SYSTEM"
#define ZEN2_LLC_MISSES ZEN2_FILLS ":LS_MABRESP_LCL_DRAM:LS_MABRESP_RMT_DRAM"
#define ZEN3_LLC_MISSES ZEN_FILLS ":MEM_IO_LCL:MEM_IO_RMT"
#define ZEN4_LLC_MISSES ZEN_FILLS ":DRAM_IO_NEAR:DRAM_IO_FAR"

// clang-format off
const struct counter_group counter_groups[] = {
    {"cycles", "cycles, instructions, IPC and stalls",
     "{cycles=cycles,instructions=instructions,"
      "stalled_cycles=CYCLE_ACTIVITY:STALLS_TOTAL|CYCLE_ACTIVITY:CYCLES_NO_EXECUTE|"
                     "CYCLES_NO_RETIRE:NOT_COMPLETE_LOAD_AND_ALU|stalled-cycles-backend}"},

    {"cache", "accesses, misses and their ratio at each level",
     "{l1_loads=L1-dcache-loads,l1_misses=L1-dcache-load-misses},"
     "{l2_accesses=L2_RQSTS:ALL_DEMAND_REFERENCES|" ZEN_L2_MISSES ZEN_L2_HITS "|L2D_CACHE|L2D_CACHE_ACCESS,"
      "l2_misses=L2_RQSTS:ALL_DEMAND_MISS|" ZEN_L2_MISSES "|L2D_CACHE_REFILL},"
     "{llc_loads=" ZEN2_LLC_MISSES ":LS_MABRESP_LCL_CACHE:LS_MABRESP_RMT_CACHE|"
                   ZEN3_LLC_MISSES ":INT_CACHE:EXT_CACHE_LCL:EXT_CACHE_RMT|"
                   ZEN4_LLC_MISSES ":LOCAL_CCX:NEAR_CACHE_NEAR_FAR:FAR_CACHE_NEAR_FAR|"
                   ZEN4_LLC_MISSES ":LOCAL_CCX:NEAR_FAR_CACHE_NEAR:NEAR_FAR_CACHE_FAR|LLC-loads," // Zen 5
      "llc_misses=" ZEN2_LLC_MISSES "|" ZEN3_LLC_MISSES "|" ZEN4_LLC_MISSES "|LLC-load-misses}"},

    {"branch", "branches predicted and mispredicted",
     "{branches=branches,mispredicted=branch-misses}"},

    {"tlb", "misses of the data and instruction TLBs",
     "{dtlb_misses=" DTLB_MISSES ",itlb_misses=" ITLB_MISSES "}"},

    {"instructions", "the shares of loads, stores and branches",
     "{instructions=instructions,"
      "loads=MEM_INST_RETIRED:ALL_LOADS|MEM_UOPS_RETIRED:ALL_LOADS|LS_DISPATCH:LD_DISPATCH:LD_ST_DISPATCH|LD_SPEC,"
      "stores=MEM_INST_RETIRED:ALL_STORES|MEM_UOPS_RETIRED:ALL_STORES|"
             "LS_DISPATCH:STORE_DISPATCH:LD_ST_DISPATCH|ST_SPEC,"
      "branches=branches}"},

    // Intel counts instructions, and a fused multiply-add twice. Broadwell has no 512-bit ones.
    {"flops", "floating-point operations",
     "flops_double?=" INTEL_FP "SCALAR_DOUBLE+2*" INTEL_FP "128B_PACKED_DOUBLE+"
                 "4*" INTEL_FP "256B_PACKED_DOUBLE+8*" INTEL_FP "512B_PACKED_DOUBLE|"
                      INTEL_FP "SCALAR_DOUBLE+2*" INTEL_FP "128B_PACKED_DOUBLE+4*" INTEL_FP "256B_PACKED_DOUBLE,"
     "flops_single?=" INTEL_FP "SCALAR_SINGLE+4*" INTEL_FP "128B_PACKED_SINGLE+"
                 "8*" INTEL_FP "256B_PACKED_SINGLE+16*" INTEL_FP "512B_PACKED_SINGLE|"
                      INTEL_FP "SCALAR_SINGLE+4*" INTEL_FP "128B_PACKED_SINGLE+8*" INTEL_FP "256B_PACKED_SINGLE,"
     "flops?=RETIRED_SSE_AVX_FLOPS:ANY,"
     "flops_fixed_width?=FP_FIXED_OPS_SPEC,flops_sve_per_128_bits?=FP_SCALE_OPS_SPEC"},

    {"os", "page faults, context switches, migrations and CPU time",
     "{cpu_s=task-clock,faults=page-faults,major_faults=major-faults,switches=context-switches,"
      "migrations=cpu-migrations}"},
    {0},
};
// clang-format on

const struct formula counter_formulas[] = {
    {"ipc", FORMULA_RATIO, "instructions", "cycles"},
    {"stalled_percent", FORMULA_PERCENT, "stalled_cycles", "cycles"},
    {"l1_miss_percent", FORMULA_PERCENT, "l1_misses", "l1_loads"},
    {"l2_miss_percent", FORMULA_PERCENT, "l2_misses", "l2_accesses"},
    {"llc_miss_percent", FORMULA_PERCENT, "llc_misses", "llc_loads"},
    {"predicted", FORMULA_DIFFERENCE, "branches", "mispredicted"},
    {"mispredicted_percent", FORMULA_PERCENT, "mispredicted", "branches"},
    {"load_percent", FORMULA_PERCENT, "loads", "instructions"},
    {"store_percent", FORMULA_PERCENT, "stores", "instructions"},
    {"branch_percent", FORMULA_PERCENT, "branches", "instructions"},
    {0},
};
