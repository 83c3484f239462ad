// The misses that cause a walk of the page tables.
#pragma once

#define DTLB_MISSES "dTLB-load-misses"
#define ITLB_MISSES "iTLB-load-misses"
