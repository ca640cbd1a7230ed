/* Slices, padding, concatenation and reversal. */
#include "ops/xla/lower/operations.h"

static bool are_all(xla_list list, xla_value wanted) {
    for (int i = 0; i < list.count; i++)
        if (list.items[i] != wanted)
            return false;
    return true;
}

static void require_sizes(xla_builder *b, xla_list shape) {
    double size;
    for (int i = 0; i < shape.count; i++)
        tfc_xla_require(b, !tfc_xla_is_number(shape.items[i], &size) || size >= 0, "a size is negative");
}

xla_value tfc_xla_slice(xla_builder *b, xla_value x, xla_list starts, xla_list sizes, xla_list strides) {
    const int rank = x->shape.count;
    tfc_xla_require(b, starts.count == rank && sizes.count == rank && strides.count == rank,
                    "it needs a start, a size and a stride for each axis");
    require_sizes(b, sizes);
    if (tfc_xla_compact(x)->shape.count == 0)
        return tfc_xla_broadcast(b, tfc_xla_compact(x), sizes);
    if (are_all(strides, b->one)) {
        if (tfc_xla_same(sizes, x->shape))
            return x;
        return tfc_xla_op(b, "Slice", XLA_LIST(x, tfc_xla_vector(b, starts), tfc_xla_vector(b, sizes)), sizes);
    }
    const xla_list ends = tfc_xla_list(b, rank, NULL);
    for (int i = 0; i < rank; i++)
        ends.items[i] = tfc_xla_add(b, starts.items[i], tfc_xla_mul(b, sizes.items[i], strides.items[i]));
    return tfc_xla_op(b, "StridedSlice",
                      XLA_LIST(x, tfc_xla_vector(b, starts), tfc_xla_vector(b, ends), tfc_xla_vector(b, strides)),
                      sizes);
}

xla_value tfc_xla_slice_axis(xla_builder *b, xla_value x, int64_t axis, xla_value start, xla_value size,
                             xla_value stride) {
    const int rank = x->shape.count;
    return tfc_xla_slice(b, x, tfc_xla_with(b, tfc_xla_list(b, rank, b->zero), axis, start),
                         tfc_xla_with(b, x->shape, axis, size),
                         tfc_xla_with(b, tfc_xla_list(b, rank, b->one), axis, stride));
}

xla_padding tfc_xla_padding(xla_builder *b, xla_list pairs, xla_list dilations) {
    const int rank = dilations.count;
    tfc_xla_require(b, pairs.count == 2 * rank, "it needs two amounts of padding for each axis");
    const xla_padding padding = {tfc_xla_list(b, rank, NULL), tfc_xla_list(b, rank, NULL), tfc_xla_list(b, rank, NULL)};
    for (int i = 0; i < rank; i++) {
        padding.low.items[i] = *pairs.items++;
        padding.high.items[i] = *pairs.items++;
        padding.interior.items[i] = tfc_xla_sub(b, dilations.items[i], b->one);
    }
    return padding;
}

/* Adds what is positive, and then cuts off what is negative. */
static xla_value pad_edges(xla_builder *b, xla_value x, xla_value filler, xla_list low, xla_list high) {
    const int rank = x->shape.count;
    const xla_list grown = tfc_xla_list(b, rank, NULL), starts = tfc_xla_list(b, rank, NULL);
    const xla_list sizes = tfc_xla_list(b, rank, NULL);
    xla_list pairs = {0};
    for (int i = 0; i < rank; i++) {
        xla_value before = tfc_xla_binary(b, "Maximum", low.items[i], b->zero);
        xla_value after = tfc_xla_binary(b, "Maximum", high.items[i], b->zero);
        pairs = tfc_xla_join(b, pairs, XLA_LIST(before, after));
        grown.items[i] = tfc_xla_add(b, x->shape.items[i], tfc_xla_add(b, before, after));
        starts.items[i] = tfc_xla_sub(b, before, low.items[i]);
        sizes.items[i] = tfc_xla_add(b, x->shape.items[i], tfc_xla_add(b, low.items[i], high.items[i]));
    }
    if (!are_all(pairs, b->zero)) {
        xla_value table =
            tfc_xla_reshape(b, tfc_xla_vector(b, pairs), XLA_LIST(tfc_xla_int(b, rank), tfc_xla_int(b, 2)));
        x = filler == tfc_xla_integer(b, x->dtype, 0) ? tfc_xla_op(b, "Pad", XLA_LIST(x, table), grown)
                                                      : tfc_xla_op(b, "PadV2", XLA_LIST(x, table, filler), grown);
    }
    return tfc_xla_slice(b, x, starts, sizes, tfc_xla_list(b, rank, b->one));
}

/* Puts `gap` fillers after each element along the axis. */
static xla_value spread(xla_builder *b, xla_value x, xla_value filler, int axis, xla_value gap) {
    const xla_list shape = x->shape, none = tfc_xla_list(b, shape.count + 1, b->zero);
    const xla_list front = tfc_xla_append(b, tfc_xla_part(b, shape, 0, axis + 1), b->one);
    require_sizes(b, XLA_LIST(gap));
    x = tfc_xla_reshape(b, x, tfc_xla_join(b, front, tfc_xla_part(b, shape, axis + 1, shape.count)));
    x = pad_edges(b, x, filler, none, tfc_xla_with(b, none, axis + 1, gap));
    xla_value length = tfc_xla_mul(b, shape.items[axis], tfc_xla_add(b, gap, b->one));
    return tfc_xla_reshape(b, x, tfc_xla_with(b, shape, axis, length));
}

static void require_padding(xla_builder *b, xla_padding padding, int rank) {
    tfc_xla_require(b, padding.low.count == rank && padding.high.count == rank && padding.interior.count == rank,
                    "it needs padding for each axis");
}

xla_list tfc_xla_padded_shape(xla_builder *b, xla_list shape, xla_padding padding) {
    require_padding(b, padding, shape.count);
    const xla_list padded = tfc_xla_list(b, shape.count, NULL);
    for (int axis = 0; axis < shape.count; axis++) {
        xla_value length = shape.items[axis], gap = padding.interior.items[axis];
        if (gap != b->zero) {
            xla_value gaps = tfc_xla_binary(b, "Maximum", tfc_xla_sub(b, length, b->one), b->zero);
            length = tfc_xla_add(b, length, tfc_xla_mul(b, gaps, gap));
        }
        padded.items[axis] = tfc_xla_add(b, length, tfc_xla_add(b, padding.low.items[axis], padding.high.items[axis]));
    }
    return padded;
}

xla_value tfc_xla_pad(xla_builder *b, xla_value x, xla_value filler, xla_padding padding) {
    const int rank = x->shape.count;
    require_padding(b, padding, rank);
    tfc_xla_require(b, filler->shape.count == 0 && filler->dtype == x->dtype, "it needs a scalar to pad with");
    for (int axis = rank - 1; axis >= 0; axis--) { /* The shortest runs are moved while there are fewest. */
        xla_value gap = padding.interior.items[axis];
        if (gap == b->zero)
            continue;
        x = spread(b, x, filler, axis, gap);
        xla_value last_gap = tfc_xla_binary(b, "Minimum", gap, x->shape.items[axis]);
        padding.high = tfc_xla_with(b, padding.high, axis, tfc_xla_sub(b, padding.high.items[axis], last_gap));
    }
    return pad_edges(b, x, filler, padding.low, padding.high);
}

xla_value tfc_xla_concatenate(xla_builder *b, xla_list parts, int64_t axis) {
    xla_value first = tfc_xla_item(b, parts, 0), length = b->zero;
    xla_list kept = tfc_xla_list(b, parts.count, NULL);
    kept.count = 0;
    for (int i = 0; i < parts.count; i++) {
        xla_value own = tfc_xla_dim(b, parts.items[i], axis);
        length = tfc_xla_add(b, length, own);
        if (own != b->zero)
            kept.items[kept.count++] = parts.items[i];
    }
    if (kept.count <= 1)
        return kept.count == 1 ? kept.items[0] : first;
    return tfc_xla_op(b, "ConcatV2", tfc_xla_append(b, kept, tfc_xla_int(b, axis)),
                      tfc_xla_with(b, first->shape, axis, length));
}

xla_value tfc_xla_reverse(xla_builder *b, xla_value x, xla_ints axes) {
    if (are_all(tfc_xla_pick(b, x->shape, axes), b->one))
        return x;
    return tfc_xla_op(b, "ReverseV2", XLA_LIST(x, tfc_xla_vector(b, tfc_xla_scalars(b, axes))), x->shape);
}
