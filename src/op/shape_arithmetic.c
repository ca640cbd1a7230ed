/* The part of infer.h that combines partial shapes. */
#include <inttypes.h>

#include "base/limits.h"
#include "op/op.h"

TF_Code tfc_new_dims(tfc_infer *c, int64_t rank, int64_t **dims) {
    if (rank < 0 || rank > TFC_MAX_RANK)
        return tfc_invalid(c, "rank %" PRId64 " is outside [0, %d]", rank, TFC_MAX_RANK);
    *dims = tfc_region_new(c->region, int64_t, (size_t)rank);
    if (!*dims)
        return tfc_out_of_memory(c->status);
    for (int64_t i = 0; i < rank; i++)
        (*dims)[i] = TFC_UNKNOWN;
    return TF_OK;
}

/* Of two that are equal: a number before a symbol, and the older symbol before the newer. */
static int64_t plainer(int64_t a, int64_t b) {
    return a >= 0 || b >= 0 ? TFC_MAX(a, b) : TFC_MIN(a, b);
}

/* A rewrite may drop the op that would have failed. So if every run reaches it, what it requires becomes a guard. */
static int64_t merge(const tfc_infer *c, int64_t a, int64_t b) {
    if (c->symbols && a != b && a != TFC_UNKNOWN && b != TFC_UNKNOWN && c->node->liveness == TFC_ALWAYS_LIVE)
        tfc_assume_equal(c->symbols, a, b);
    return plainer(a, b);
}

TF_Code tfc_merge_dims(tfc_infer *c, int64_t a, int64_t b, int64_t *out) {
    if (a != b && a >= 0 && b >= 0)
        return tfc_invalid(c, "dimensions must be equal, but are %" PRId64 " and %" PRId64, a, b);
    *out = merge(c, a, b);
    return TF_OK;
}

TF_Code tfc_add_dims(tfc_infer *c, int64_t a, int64_t b, int64_t *out) {
    if (a < 0 || b < 0)
        *out = tfc_combine_dims(c->symbols, TFC_SIZE_ADD, a, b);
    else if (!tfc_checked_add(a, b, out))
        return tfc_invalid(c, "the dimension %" PRId64 " + %" PRId64 " is too large", a, b);
    return TF_OK;
}

TF_Code tfc_multiply_dims(tfc_infer *c, int64_t a, int64_t b, int64_t *out) {
    if (a < 0 || b < 0)
        *out = a == 0 || b == 0 ? 0 : tfc_combine_dims(c->symbols, TFC_SIZE_MULTIPLY, a, b);
    else if (!tfc_checked_mul(a, b, out))
        return tfc_invalid(c, "the dimension %" PRId64 " * %" PRId64 " is too large", a, b);
    return TF_OK;
}

TF_Code tfc_merge_shapes(tfc_infer *c, tfc_shape a, tfc_shape b, tfc_shape *out) {
    if (!tfc_shape_compatible(a, b))
        return tfc_invalid(c, "shapes must be equal, but are %s and %s", TFC_SHAPE_TEXT(a), TFC_SHAPE_TEXT(b));
    if (a.rank < 0 && b.rank < 0) {
        *out = TFC_UNKNOWN_SHAPE;
        return TF_OK;
    }
    int rank = TFC_MAX(a.rank, b.rank);
    int64_t *dims;
    TFC_TRY(tfc_new_dims(c, rank, &dims));
    for (int i = 0; i < rank; i++)
        dims[i] = merge(c, tfc_shape_dim(a, i), tfc_shape_dim(b, i));
    *out = (tfc_shape){rank, dims};
    return TF_OK;
}

TF_Code tfc_relax_shapes(tfc_infer *c, tfc_shape a, tfc_shape b, tfc_shape *out) {
    if (a.rank != b.rank || a.rank < 0) {
        *out = TFC_UNKNOWN_SHAPE;
        return TF_OK;
    }
    int64_t *dims;
    TFC_TRY(tfc_new_dims(c, a.rank, &dims));
    for (int i = 0; i < a.rank; i++)
        dims[i] = a.dims[i] == b.dims[i] ? a.dims[i] : TFC_UNKNOWN;
    *out = (tfc_shape){a.rank, dims};
    return TF_OK;
}

TF_Code tfc_relax_fact(tfc_infer *c, tfc_fact *fact, const tfc_fact *other) {
    tfc_fact_forget_value(fact);
    if (fact->content_dtype != other->content_dtype)
        fact->content_dtype = TFC_NO_DTYPE;
    TFC_TRY(tfc_relax_shapes(c, fact->content_shape, other->content_shape, &fact->content_shape));
    return tfc_relax_shapes(c, fact->shape, other->shape, &fact->shape);
}

TF_Code tfc_settle_fact(tfc_infer *c, tfc_fact *fact, const tfc_fact *other, bool *changed) {
    const tfc_fact before = *fact;
    TFC_TRY(tfc_relax_fact(c, fact, other));
    *changed |= !tfc_shape_equal(fact->shape, before.shape) || fact->content_dtype != before.content_dtype ||
                !tfc_shape_equal(fact->content_shape, before.content_shape);
    return TF_OK;
}

TF_Code tfc_concat_shapes(tfc_infer *c, tfc_shape a, tfc_shape b, tfc_shape *out) {
    if (a.rank < 0 || b.rank < 0) {
        *out = TFC_UNKNOWN_SHAPE;
        return TF_OK;
    }
    int64_t *dims;
    TFC_TRY(tfc_new_dims(c, a.rank + b.rank, &dims));
    for (int i = 0; i < a.rank + b.rank; i++)
        dims[i] = i < a.rank ? a.dims[i] : b.dims[i - a.rank];
    *out = (tfc_shape){a.rank + b.rank, dims};
    return TF_OK;
}

TF_Code tfc_broadcast_shapes(tfc_infer *c, tfc_shape a, tfc_shape b, tfc_shape *out) {
    if (a.rank < 0 || b.rank < 0) {
        *out = TFC_UNKNOWN_SHAPE;
        return TF_OK;
    }
    int rank = TFC_MAX(a.rank, b.rank);
    int64_t *dims;
    TFC_TRY(tfc_new_dims(c, rank, &dims));
    for (int back = 1; back <= rank; back++) {
        int64_t x = back <= a.rank ? a.dims[a.rank - back] : 1, y = back <= b.rank ? b.dims[b.rank - back] : 1;
        if (x == 1 || y == 1)
            dims[rank - back] = x == 1 ? y : x;
        else if (tfc_is_symbol(x) && tfc_is_symbol(y)) /* Sizes from two feeds nearly always are the same. */
            dims[rank - back] = tfc_assume_equal(c->symbols, x, y) ? plainer(x, y) : TFC_UNKNOWN;
        else if (tfc_is_symbol(x) || tfc_is_symbol(y))
            dims[rank - back] = x == TFC_UNKNOWN || y == TFC_UNKNOWN ? TFC_UNKNOWN : merge(c, x, y);
        else if (x == y || x < 0 || y < 0)
            dims[rank - back] = TFC_MAX(x, y);
        else
            return tfc_invalid(c, "shapes %s and %s do not broadcast", TFC_SHAPE_TEXT(a), TFC_SHAPE_TEXT(b));
    }
    *out = (tfc_shape){rank, dims};
    return TF_OK;
}
