/* Running one op at a time. An op with a kernel is evaluated directly; a call or control flow gets a cached plan. Any
 * number of threads may use one context. */
#pragma once

#include "op/evaluate.h"

typedef struct tfc_eager tfc_eager;

TFC_NODISCARD tfc_eager *tfc_eager_new(const tfc_config *config);
void tfc_eager_free(tfc_eager *eager);

tfc_library *tfc_eager_library(const tfc_eager *eager);
tfc_runtime *tfc_eager_runtime(const tfc_eager *eager);
/* False if there was none. */
bool tfc_eager_remove_function(tfc_eager *eager, const char *name);
/* Frees plans, and makes seeded random ops start over. */
void tfc_eager_clear_caches(tfc_eager *eager);

typedef struct tfc_eager_call {
    const tfc_op_def *def;
    const tfc_op *op; /* NULL for a function. */
    tfc_attrs attrs;
    int input_count, output_room;
    const tfc_tensor *const *inputs;
    const atomic_bool *is_cancelled; /* May be NULL. */
} tfc_eager_call;

/* Checks and runs the call, and writes only the outputs that it has, which the caller owns. A call that passes the
 * checks and then fails has NULL outputs. `scope` is one over the context's runtime, and it and `region` may serve many
 * calls of one thread. */
TFC_NODISCARD TF_Code tfc_eager_run(tfc_eager *eager, const tfc_eager_call *call, tfc_run_scope *scope,
                                    tfc_region *region, tfc_tensor **outputs, int *output_count, TF_Status *status);
