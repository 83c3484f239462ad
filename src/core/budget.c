#include "core/budget.h"

#include "base/clock.h"
#include "base/compiler.h"

void budget_begin(struct budget *budget)
{
    budget->cpu_before_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

void budget_end(struct budget *budget, uint64_t now_ns)
{
    budget->earlier_cost_ns = budget->cost_ns;
    budget->cost_ns = since(budget->cpu_before_ns, clock_ns(CLOCK_THREAD_CPUTIME_ID));
    budget->paid_until_ns = MAX(budget->paid_until_ns, now_ns);
    budget_charge(budget, budget->cost_ns);
}

void budget_charge(struct budget *budget, uint64_t cost_ns)
{
    budget->paid_until_ns += cost_ns * BUDGET_SHARE;
}

uint64_t budget_debt_ns(const struct budget *budget, uint64_t now_ns)
{
    return since(now_ns, budget->paid_until_ns) / BUDGET_SHARE;
}

uint64_t budget_pause_ns(const struct budget *budget)
{
    return MIN(budget->cost_ns, budget->earlier_cost_ns) * BUDGET_SHARE;
}
