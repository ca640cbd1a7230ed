/* _Rotary turns each pair of elements that lie half a row apart. The cosines and the sines have one shape, with whole
 * rows, and broadcast to x. */
#include "op/op.h"
#include "ops/fused/row_view.h"

enum { X, COSINES, SINES };
enum { ROWS_AT_ONCE = 64, PAIRS_AT_ONCE = 4 };

typedef struct rotary {
    size_t length; /* Of a row. */
    tfc_row_view angles;
} rotary;

static TF_Code rotary_prepare(tfc_infer *c) {
    rotary *state = tfc_new_state(c, sizeof *state);
    if (!state)
        return tfc_out_of_memory(c->status);
    const tfc_shape x = tfc_input_shape(c, X), angles = tfc_input_shape(c, COSINES);
    state->length = (size_t)tfc_shape_dim(x, -1);
    int64_t view[3 + 2 * TFC_MOST_VIEW_AXES] = {[2] = x.rank - 1}, stride = tfc_shape_dim(x, -1);
    for (int axis = x.rank - 2; axis >= 0; axis--) {
        const int64_t size = x.rank - axis <= angles.rank ? tfc_shape_dim(angles, axis - x.rank) : 1;
        view[3 + 2 * axis] = x.dims[axis];
        view[4 + 2 * axis] = size == 1 ? 0 : stride;
        stride *= size;
    }
    state->angles = tfc_read_row_view(&(const int64_t *){view});
    return TF_OK;
}

static inline void rotate_pairs(size_t count, size_t half, const float *x, const float *cosines, const float *sines,
                                float *restrict low, float *restrict high) {
    for (size_t i = 0; i < count; i++) {
        low[i] = x[i] * cosines[i] - x[half + i] * sines[i];
        high[i] = x[half + i] * cosines[half + i] + x[i] * sines[half + i];
    }
}

/* A constant count lets the compiler use vectors. */
static void rotate_row(size_t half, const float *x, const float *cosines, const float *sines, float *y) {
    size_t i = 0;
    for (; i + PAIRS_AT_ONCE <= half; i += PAIRS_AT_ONCE)
        rotate_pairs(PAIRS_AT_ONCE, half, x + i, cosines + i, sines + i, y + i, y + half + i);
    rotate_pairs(half - i, half, x + i, cosines + i, sines + i, y + i, y + half + i);
}

static void rotate_rows(void *context, size_t begin, size_t end, int worker) {
    (void)worker;
    const tfc_call *k = context;
    const rotary *state = k->state;
    const float *x = k->in[X]->data, *cosines = k->in[COSINES]->data, *sines = k->in[SINES]->data;
    float *y = k->out[0]->data;
    for (size_t first = begin; first < end; first += ROWS_AT_ONCE) {
        size_t angles[ROWS_AT_ONCE];
        const size_t count = TFC_MIN(ROWS_AT_ONCE, end - first);
        tfc_locate_rows(&state->angles, first, count, angles);
        for (size_t i = 0, at = first * state->length; i < count; i++, at += state->length)
            rotate_row(state->length / 2, x + at, cosines + angles[i], sines + angles[i], y + at);
    }
}

static TF_Code rotary_run(const tfc_call *k) {
    const rotary *state = k->state;
    tfc_parallel_for(k->pool, k->in[X]->count / state->length, 10 + state->length / 2, rotate_rows, (void *)k);
    return TF_OK;
}

const tfc_op tfc_op__Rotary = {
    .flags = TFC_OP_PURE | TFC_OP_TAKES_SYMBOLS,
    .shape = tfc_unchanged_shape,
    .prepare = rotary_prepare,
    .run = rotary_run,
    .signature = "_Rotary(x: float, cosines: float, sines: float) -> (y: float)",
};
