/* Cast. */
#include <float.h>

#include "op/op.h"
#include "ops/math/gradients.h"

enum { BLOCK = 512, CYCLES_PER_BLOCK = 256 };

/* Of the significand, or 0 for a type that has none. */
static int precision_of(TF_DataType dtype) {
    static const unsigned char bits[TFC_DTYPE_COUNT] = {[TF_BFLOAT16] = 8,          [TF_HALF] = 11,
                                                        [TF_FLOAT] = FLT_MANT_DIG,  [TF_COMPLEX64] = FLT_MANT_DIG,
                                                        [TF_DOUBLE] = DBL_MANT_DIG, [TF_COMPLEX128] = DBL_MANT_DIG};
    return bits[tfc_dtype(dtype)->storage];
}

typedef struct cast {
    const tfc_isa *isa;
    const tfc_tensor *from;
    tfc_tensor *to;
    int kept_bits; /* If not 0, significands are cut to this many bits instead of rounded. */
} cast;

static double cut_significand(double x, int kept_bits) {
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    if (x == x)
        bits &= UINT64_MAX << (DBL_MANT_DIG - kept_bits);
    memcpy(&x, &bits, sizeof x);
    return x;
}

static void cast_truncating(const cast *c, size_t first, size_t end) {
    for (size_t i = first; i < end; i += BLOCK) {
        double parts[2 * BLOCK];
        size_t n = TFC_MIN(end - i, BLOCK);
        tfc_convert(n, c->from->dtype, tfc_tensor_at(c->from, i), TF_COMPLEX128, parts);
        for (size_t j = 0; j < 2 * n; j++)
            parts[j] = cut_significand(parts[j], c->kept_bits);
        tfc_convert(n, TF_COMPLEX128, parts, c->to->dtype, tfc_tensor_at(c->to, i));
    }
}

static void cast_blocks(void *context, size_t begin, size_t end, int worker) {
    (void)worker;
    const cast *c = context;
    size_t first = begin * BLOCK, last = TFC_MIN(end * BLOCK, c->to->count);
    if (c->kept_bits)
        cast_truncating(c, first, last);
    else
        tfc_convert_many(c->isa, last - first, c->from->dtype, tfc_tensor_at(c->from, first), c->to->dtype,
                         tfc_tensor_at(c->to, first));
}

static TF_Code cast_prepare(tfc_infer *c) {
    TF_DataType from = c->in[0].dtype, to = c->out[0].dtype;
    if (from == to)
        return tfc_view_inputs(c);
    char nothing[2] = {0};
    if (!tfc_convert(0, from, &nothing[0], to, &nothing[1]))
        return tfc_fail(c->status, TF_UNIMPLEMENTED, "%s cannot be cast to %s", tfc_dtype_name(from),
                        tfc_dtype_name(to));
    int *kept_bits = tfc_new_state(c, sizeof *kept_bits);
    if (!kept_bits)
        return tfc_out_of_memory(c->status);
    if (tfc_attr_bool(c->attrs, "Truncate") && precision_of(from) >= FLT_MANT_DIG &&
        precision_of(to) < precision_of(from))
        *kept_bits = precision_of(to);
    return TF_OK;
}

static TF_Code cast_run(const tfc_call *k) {
    cast c = {k->isa, k->in[0], k->out[0], *(const int *)k->state};
    tfc_parallel_for(k->pool, tfc_divide_up(c.to->count, BLOCK), CYCLES_PER_BLOCK, cast_blocks, &c);
    return TF_OK;
}

const tfc_op tfc_op_Cast = {.flags = TFC_OP_PURE | TFC_OP_MOVES_VALUES,
                            .shape = tfc_unchanged_shape,
                            .prepare = cast_prepare,
                            .run = cast_run,
                            .grad = tfc_cast_grad};
