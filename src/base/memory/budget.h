/* A cap on the memory of one model. What a thread allocates while it is inside a budget counts until it is freed, by
 * whichever thread. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/status.h"

typedef struct tfc_budget tfc_budget;

TFC_NODISCARD tfc_budget *tfc_budget_new(uint64_t bytes);
/* Takes NULL. The budget lasts until all that it counts is freed too. */
void tfc_budget_release(tfc_budget *budget);

/* NULL is no cap. Returns the budget that the thread was in, for tfc_budget_leave. */
tfc_budget *tfc_budget_enter(tfc_budget *budget);
bool tfc_is_in_budget(void);
/* Names the cap in a status that failed because of it. */
void tfc_budget_leave(tfc_budget *outer, TF_Status *status);
