/* Each block remembers the budget that it counts against. */
#include "base/memory/budget.h"

#include <stdatomic.h>

#include "base/memory/alloc.h"
#include "base/memory/block.h"

struct tfc_budget {
    size_t limit;
    atomic_size_t used; /* One more until it is released, so it ends when this is zero. */
};

bool tfc_budget_charge(tfc_budget *budget, size_t bytes) {
    size_t used = atomic_load(&budget->used);
    while (bytes <= budget->limit - (used - 1))
        if (atomic_compare_exchange_weak(&budget->used, &used, used + bytes))
            return true;
    tfc_this_threads_memory.was_over_budget = true;
    return false;
}

void tfc_budget_refund(tfc_budget *budget, size_t bytes) {
    if (budget && atomic_fetch_sub(&budget->used, bytes) == bytes)
        tfc_free(budget);
}

tfc_budget *tfc_budget_new(uint64_t bytes) {
    tfc_budget *budget = tfc_malloc(sizeof *budget);
    if (budget) {
        budget->limit = (size_t)TFC_MIN(bytes, PTRDIFF_MAX);
        atomic_init(&budget->used, 1);
    }
    return budget;
}

void tfc_budget_release(tfc_budget *budget) {
    tfc_budget_refund(budget, 1);
}

tfc_budget *tfc_budget_enter(tfc_budget *budget) {
    tfc_budget *outer = tfc_this_threads_memory.budget;
    tfc_this_threads_memory.budget = budget;
    tfc_this_threads_memory.was_over_budget = false;
    return outer;
}

bool tfc_is_in_budget(void) {
    return tfc_this_threads_memory.budget != NULL;
}

void tfc_budget_leave(tfc_budget *outer, TF_Status *status) {
    const tfc_budget *exceeded = tfc_this_threads_memory.was_over_budget ? tfc_this_threads_memory.budget : NULL;
    tfc_this_threads_memory.budget = outer;
    if (exceeded && status->code == TF_RESOURCE_EXHAUSTED)
        tfc_add_context(status, "over the model's memory limit of %zu bytes", exceeded->limit);
}
