/* The steps that the planner folds into a product or a convolution: y = activation(clamp(x * scale + bias + addend)).
 */
#pragma once

#include "kernels/elementwise/elementwise.h"
#include "kernels/matrix.h"
#include "op/op.h"

/* How a fused op's signature ends: its last input, if N is 1, and its last attributes. An empty list is no step. */
#define TFC_EPILOGUE_INPUT "addend: N * float"
#define TFC_EPILOGUE_ATTRS                                                                                             \
    "N: int >= 0; scale: list(float); bias: list(float); low: float; high: float; activation: int; parameter: float"

typedef struct tfc_epilogue {
    size_t channels;           /* Scale and bias repeat along the flattened output after this many elements. */
    const float *scale, *bias; /* Either may be NULL. */
    bool has_addend;
    tfc_clamp clamp;
    tfc_activation activation;
} tfc_epilogue;

extern const tfc_epilogue tfc_no_epilogue;

/* The node's epilogue, which is empty unless the op is a fused one. It has `channels` channels if it can. */
TFC_NODISCARD TF_Code tfc_read_epilogue(tfc_infer *c, size_t channels, tfc_epilogue *out);

static inline bool tfc_has_activation(const tfc_epilogue *e) {
    return e->activation.op != TFC_F32_NONE;
}

static inline bool tfc_epilogue_is_empty(const tfc_epilogue *e) {
    return !e->scale && !e->bias && !e->has_addend && !tfc_clamps(e->clamp) && !tfc_has_activation(e);
}

static inline const float *tfc_addend(const tfc_call *k, const tfc_epilogue *e) {
    return e->has_addend ? k->in[k->input_count - 1]->data : NULL;
}

/* The one step that kernels leave to their callers, to be taken while the results are in the cache. */
static inline void tfc_finish_block(const tfc_isa *isa, const tfc_epilogue *e, float *y, size_t count) {
    tfc_activate(isa->elementwise, e->activation, count, y, y);
}

/* Takes all the steps on output 0, after a method that could take none. */
void tfc_apply_epilogue(const tfc_call *k, const tfc_epilogue *e);
