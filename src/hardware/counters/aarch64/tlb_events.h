// The misses that cause a walk of the page tables. perf's names will not do: Linux's arm_pmuv3.c maps them to
// refills of the first level, most of which hit in the second.
#pragma once

#define DTLB_MISSES "DTLB_WALK"
#define ITLB_MISSES "ITLB_WALK"
