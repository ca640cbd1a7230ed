/* The sums that are more than a loop: Add, which also joins strings, and AddN. */
#include "compute/collection_arithmetic.h"
#include "compute/elementwise.h"
#include "ops/math/gradients.h"

static TF_Code join_strings(const tfc_call *k, size_t first, size_t n, const void *const in[]) {
    const TF_TString *x = in[0], *y = in[1];
    for (size_t i = 0; i < n; i++) {
        tfc_bytes head = tfc_string_bytes(&x[i]), tail = tfc_string_bytes(&y[i]);
        char *joined = TF_TString_ResizeUninitialized(tfc_tensor_at(k->out[0], first + i), head.size + tail.size);
        if (!joined)
            return tfc_out_of_memory(k->status);
        tfc_copy(joined, head.data, head.size);
        tfc_copy(joined + head.size, tail.data, tail.size);
    }
    return TF_OK;
}

static TF_Code add_run(const tfc_call *k) {
    const tfc_elementwise_state *state = k->state;
    return k->out[0]->dtype == TF_STRING ? tfc_broadcast_serially(k, state->broadcast, join_strings)
                                         : tfc_elementwise_run(k);
}

const tfc_op tfc_op_Add = {TFC_ELEMENTWISE_WITH(tfc_broadcast_shape, tfc_elementwise_prepare, add_run, TFC_F32_ADD,
                                                tfc_arithmetic_loops[TFC_ADD]),
                           .grad = tfc_add_grad};

enum { BLOCK_BYTES = 4096, CYCLES_PER_BLOCK = 128 };

typedef struct summation {
    const tfc_call *k;
    tfc_loop add;
    size_t block;
} summation;

/* The output may be any of the inputs, so only the last addition writes to it. */
static void sum_blocks(void *context, size_t begin, size_t end, int worker) {
    (void)worker;
    const summation *s = context;
    const tfc_call *k = s->k;
    _Alignas(TFC_ALIGNMENT) char partial[BLOCK_BYTES];
    for (size_t first = begin * s->block; first < end * s->block; first += s->block) {
        size_t n = TFC_MIN(s->block, k->out[0]->count - first);
        for (int i = 1; i < k->input_count; i++)
            tfc_combine(s->add, n, i == 1 ? tfc_tensor_at(k->in[0], first) : partial, tfc_tensor_at(k->in[i], first),
                        i + 1 == k->input_count ? tfc_tensor_at(k->out[0], first) : partial);
    }
}

static TF_Code add_n_shape(tfc_infer *c) {
    TFC_TRY(tfc_equal_operands_shape(c));
    if (c->out[0].dtype != TF_VARIANT)
        return TF_OK;
    tfc_shape elements = c->in[0].content_shape;
    for (int i = 1; i < c->input_count; i++) {
        if (c->in[i].content_dtype != c->in[0].content_dtype)
            return TF_OK;
        TFC_TRY(tfc_merge_shapes(c, elements, c->in[i].content_shape, &elements));
    }
    return tfc_set_output_content(c, 0, c->in[0].content_dtype, elements);
}

static TF_Code add_n_prepare(tfc_infer *c) {
    return c->input_count == 1 ? tfc_view_inputs(c) : TF_OK;
}

static TF_Code add_n_run(const tfc_call *k) {
    TF_DataType dtype = k->out[0]->dtype;
    if (dtype == TF_VARIANT)
        return tfc_add_variants(k);
    summation s = {k, tfc_arithmetic_loop(k->isa, TFC_ADD, dtype), BLOCK_BYTES / tfc_dtype_size(dtype)};
    if (!s.add)
        return tfc_unsupported_dtype(k, dtype);
    tfc_parallel_for(k->pool, tfc_divide_up(k->out[0]->count, s.block), (size_t)k->input_count * CYCLES_PER_BLOCK,
                     sum_blocks, &s);
    return TF_OK;
}

const tfc_op tfc_op_AddN = {.flags = TFC_OP_PURE | TFC_OP_IN_PLACE | TFC_OP_WIDENS | TFC_OP_TAKES_SYMBOLS,
                            .shape = add_n_shape,
                            .prepare = add_n_prepare,
                            .run = add_n_run,
                            .grad = tfc_add_n_grad};

static TF_Code accumulate_shape(tfc_infer *c) {
    TFC_TRY(tfc_equal_operands_shape(c));
    return tfc_merge_shapes(c, c->out[0].shape, tfc_attr_shape(c->attrs, "shape"), &c->out[0].shape);
}

const tfc_op tfc_op_AccumulateNV2 = {.flags = TFC_OP_PURE | TFC_OP_IN_PLACE | TFC_OP_WIDENS,
                                     .shape = accumulate_shape,
                                     .prepare = add_n_prepare,
                                     .run = add_n_run};
