/* Resolves NumPy-style subscripts, with their masks, against a shape. */
#include "compute/slice.h"

#include <inttypes.h>

#include "base/limits.h"
#include "compute/temporary.h"

enum { BEGIN = 1, END, STRIDES, VALUE, MOST_SUBSCRIPTS = 31 };

typedef struct subscripts {
    int count;
    const tfc_tensor *begin, *end, *strides; /* NULL while unknown. */
    uint32_t begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_mask;
    tfc_symbols *symbols;
    int64_t *begin_sizes, *end_sizes; /* With symbols: the bounds as far as they are known, or NULL. */
} subscripts;

typedef struct range {
    int64_t start, step, size;
} range;

static bool has(uint32_t mask, int i) {
    return (mask >> i & 1) != 0;
}

static TF_Code read_masks(tfc_attrs attrs, subscripts *s, TF_Status *status) {
    const uint32_t used = (1U << s->count) - 1, ellipses = (uint32_t)tfc_attr_int(attrs, "ellipsis_mask");
    if (ellipses & (ellipses - 1))
        return tfc_fail(status, TF_INVALID_ARGUMENT, "a slice may have only one ellipsis");
    s->begin_mask = (uint32_t)tfc_attr_int(attrs, "begin_mask");
    s->end_mask = (uint32_t)tfc_attr_int(attrs, "end_mask");
    s->ellipsis_mask = ellipses & used;
    s->new_axis_mask = (uint32_t)tfc_attr_int(attrs, "new_axis_mask") & used & ~ellipses;
    s->shrink_mask = (uint32_t)tfc_attr_int(attrs, "shrink_axis_mask") & used & ~ellipses & ~s->new_axis_mask;
    if (!s->ellipsis_mask)
        s->ellipsis_mask = 1U << s->count++;
    return TF_OK;
}

/* Sets *count to the length that the three vectors share, or TFC_UNKNOWN. */
static TF_Code count_subscripts(tfc_shape begin, tfc_shape end, tfc_shape strides, int *count, TF_Status *status) {
    const tfc_shape shapes[] = {begin, end, strides};
    int64_t length = TFC_UNKNOWN;
    for (size_t i = 0; i < TFC_COUNT_OF(shapes); i++) {
        if (!tfc_shape_compatible(shapes[i], TFC_SHAPE(length)) || tfc_shape_dim(shapes[i], 0) > MOST_SUBSCRIPTS)
            return tfc_fail(status, TF_INVALID_ARGUMENT,
                            "begin, end and strides must be vectors of one length up to %d, but are %s, %s and %s",
                            MOST_SUBSCRIPTS, TFC_SHAPE_TEXT(begin), TFC_SHAPE_TEXT(end), TFC_SHAPE_TEXT(strides));
        length = TFC_MAX(length, tfc_shape_dim(shapes[i], 0));
    }
    *count = (int)length;
    return TF_OK;
}

/* A bound counts from the end if negative, and stops just outside the axis. */
static int64_t clamp_bound(int64_t bound, int64_t dim, int64_t step) {
    const int64_t least = step > 0 ? 0 : -1, forward = bound < 0 ? bound + dim : bound;
    return TFC_MAX(least, TFC_MIN(forward, dim + least));
}

static TF_Code resolve_index(const subscripts *s, int i, int64_t dim, range *out, TF_Status *status) {
    if (out->step < 0)
        return tfc_fail(status, TF_INVALID_ARGUMENT, "subscript %d is a single index, so its stride must be positive",
                        i);
    if (!s->begin || dim < 0)
        return TF_OK;
    const int64_t index = tfc_tensor_int(s->begin, (size_t)i);
    if (index < -dim || index >= dim)
        return tfc_fail(status, TF_INVALID_ARGUMENT, "index %" PRId64 " is outside a dimension of %" PRId64, index,
                        dim);
    out->start = index < 0 ? index + dim : index;
    return TF_OK;
}

/* As clamp_bound, for a positive step. A symbol that may have either sign says nothing. */
static int64_t clamp_symbolic_bound(tfc_symbols *symbols, const int64_t *bounds, int i, int64_t dim) {
    const int64_t bound = bounds ? bounds[i] : TFC_UNKNOWN_ELEMENT;
    if (tfc_size_is_never_negative(symbols, bound))
        return tfc_combine_sizes(symbols, TFC_SIZE_MINIMUM, bound, dim);
    if (!tfc_is_number(bound))
        return TFC_UNKNOWN_ELEMENT;
    return tfc_combine_sizes(symbols, TFC_SIZE_MAXIMUM, tfc_combine_sizes(symbols, TFC_SIZE_ADD, bound, dim), 0);
}

static int64_t symbolic_length(const subscripts *s, int i, int64_t dim, int64_t step) {
    const bool from_edge = has(s->begin_mask, i), to_edge = has(s->end_mask, i);
    if (step < 0)
        return step == -1 && from_edge && to_edge ? dim : TFC_UNKNOWN;
    const int64_t start = from_edge ? 0 : clamp_symbolic_bound(s->symbols, s->begin_sizes, i, dim);
    const int64_t stop = to_edge ? dim : clamp_symbolic_bound(s->symbols, s->end_sizes, i, dim);
    int64_t span = tfc_combine_sizes(s->symbols, TFC_SIZE_SUBTRACT, stop, start);
    if (start != 0)
        span = tfc_combine_sizes(s->symbols, TFC_SIZE_MAXIMUM, span, 0);
    const int64_t rounded_up = tfc_combine_dims(s->symbols, TFC_SIZE_ADD, span, step - 1);
    return tfc_combine_dims(s->symbols, TFC_SIZE_FLOOR_DIVIDE, rounded_up, step);
}

static TF_Code resolve_subscript(const subscripts *s, int i, int64_t dim, range *out, TF_Status *status) {
    const int64_t step = s->strides ? tfc_tensor_int(s->strides, (size_t)i) : 1;
    *out = (range){0, step, TFC_UNKNOWN};
    if (step == 0)
        return tfc_fail(status, TF_INVALID_ARGUMENT, "stride %d is zero", i);
    if (has(s->shrink_mask, i))
        return resolve_index(s, i, dim, out, status);
    const bool from_edge = has(s->begin_mask, i), to_edge = has(s->end_mask, i);
    if (dim < 0 || !s->strides || (!from_edge && !s->begin) || (!to_edge && !s->end)) {
        if (s->symbols && s->strides && dim != TFC_UNKNOWN)
            out->size = symbolic_length(s, i, dim, step);
        return TF_OK;
    }
    const int64_t first = step > 0 ? INT64_MIN : INT64_MAX, last = step > 0 ? INT64_MAX : INT64_MIN;
    const int64_t start = clamp_bound(from_edge ? first : tfc_tensor_int(s->begin, (size_t)i), dim, step);
    const int64_t stop = clamp_bound(to_edge ? last : tfc_tensor_int(s->end, (size_t)i), dim, step);
    out->start = start;
    if (step > 0)
        out->size = stop > start ? (stop - start - 1) / step + 1 : 0;
    else
        out->size = stop < start ? (stop - start + 1) / step + 1 : 0;
    return TF_OK;
}

/* Works from the innermost axis out. Steps are multiplied without a sign: those that overflow are never taken. */
static TF_Code resolve(const subscripts *s, tfc_shape whole, tfc_region *region, tfc_strided_slice *out,
                       TF_Status *status) {
    const int added = __builtin_popcount(s->new_axis_mask), elided = whole.rank - (s->count - 1 - added);
    const int rank = whole.rank + added - __builtin_popcount(s->shrink_mask);
    if (elided < 0 || rank > TFC_MAX_RANK)
        return tfc_fail(status, TF_INVALID_ARGUMENT, "too many subscripts for the shape %s", TFC_SHAPE_TEXT(whole));
    int64_t *dims = tfc_region_new(region, int64_t, (size_t)rank);
    tfc_axis *axes = tfc_region_new(region, tfc_axis, (size_t)rank);
    if (!dims || !axes)
        return tfc_out_of_memory(status);

    uint64_t to_step = 1, from_step = 1, offset = 0;
    for (int i = s->count - 1, source = whole.rank, target = rank; i >= 0; i--) {
        for (int left = has(s->ellipsis_mask, i) ? elided : 1; left > 0; left--) {
            const int64_t dim = has(s->new_axis_mask, i) ? 1 : whole.dims[--source];
            range r = {0, 1, dim};
            if (!has(s->ellipsis_mask | s->new_axis_mask, i))
                TFC_TRY(resolve_subscript(s, i, dim, &r, status));
            if (!has(s->shrink_mask, i)) {
                dims[--target] = r.size;
                axes[target] = (tfc_axis){r.size, (int64_t)to_step, (int64_t)(from_step * (uint64_t)r.step)};
                to_step *= (uint64_t)r.size;
            }
            offset += (uint64_t)r.start * from_step;
            from_step *= (uint64_t)dim;
        }
    }
    *out = (tfc_strided_slice){{rank, dims}, axes, to_step == 0 ? 0 : (int64_t)offset};
    return TF_OK;
}

TF_Code tfc_infer_slice(tfc_infer *c, tfc_shape whole, tfc_strided_slice *out) {
    subscripts s = {
        .begin = tfc_input_value(c, BEGIN), .end = tfc_input_value(c, END), .strides = tfc_input_value(c, STRIDES)};
    *out = (tfc_strided_slice){TFC_UNKNOWN_SHAPE};
    TFC_TRY(count_subscripts(c->in[BEGIN].shape, c->in[END].shape, c->in[STRIDES].shape, &s.count, c->status));
    if (whole.rank < 0 || s.count < 0)
        return TF_OK;
    TFC_TRY(read_masks(c->attrs, &s, c->status));
    if ((s.symbols = c->symbols)) {
        TFC_TRY(tfc_input_sizes(c, BEGIN, &s.begin_sizes));
        TFC_TRY(tfc_input_sizes(c, END, &s.end_sizes));
    }
    return resolve(&s, whole, c->region, out, c->status);
}

/* Without the leading ones by which it outranks `to`; unknown if it does not broadcast to that. */
static tfc_shape broadcastable_part(tfc_shape from, tfc_shape to) {
    while (from.rank > to.rank && from.dims[0] == 1)
        from = tfc_shape_slice(from, 1, from.rank);
    return tfc_broadcasts_to(from, to) ? from : TFC_UNKNOWN_SHAPE;
}

TF_Code tfc_assign_slice(const tfc_call *k, tfc_tensor *target) {
    const tfc_tensor *value = k->in[VALUE];
    subscripts s = {.begin = k->in[BEGIN], .end = k->in[END], .strides = k->in[STRIDES]};
    tfc_strided_slice slice;
    if (value->dtype != target->dtype)
        return tfc_invalid(k, "cannot assign %s to a slice of %s", tfc_dtype_name(value->dtype),
                           tfc_dtype_name(target->dtype));
    TFC_TRY(count_subscripts(s.begin->shape, s.end->shape, s.strides->shape, &s.count, k->status));
    TFC_TRY(read_masks(k->attrs, &s, k->status));
    TFC_TRY(resolve(&s, target->shape, k->scratch, &slice, k->status));
    if (tfc_shape_count(slice.shape) == 0)
        return TF_OK;

    const tfc_shape from = broadcastable_part(value->shape, slice.shape);
    if (from.rank < 0)
        return tfc_invalid(k, "a value of shape %s does not broadcast to a slice of shape %s",
                           TFC_SHAPE_TEXT(value->shape), TFC_SHAPE_TEXT(slice.shape));
    tfc_axis *axes = tfc_scratch(k, (size_t)slice.shape.rank, sizeof *axes);
    if (!axes)
        return TF_RESOURCE_EXHAUSTED;
    tfc_broadcast_axes(slice.shape, from, axes);
    for (int i = 0; i < slice.shape.rank; i++)
        axes[i].to = slice.axes[i].from;
    void *start = tfc_tensor_at(target, (size_t)slice.offset);
    return tfc_copy_strided(k, target->dtype, start, value->data, slice.shape.rank, axes);
}
