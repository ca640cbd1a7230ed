/* Short lists of values and of axes. */
#include <inttypes.h>

#include "ops/xla/lower/builder.h"

xla_list tfc_xla_list(xla_builder *b, int count, xla_value item) {
    const xla_list list = {count, tfc_xla_alloc(b, (size_t)count, sizeof(void *))};
    for (int i = 0; i < count; i++)
        list.items[i] = item;
    return list;
}

static void check_index(xla_builder *b, int64_t index, int count) {
    if (index < 0 || index >= count)
        tfc_xla_fail(b, TF_INVALID_ARGUMENT, "it needs axis or operand %" PRId64 ", but there are %d", index, count);
}

xla_value tfc_xla_item(xla_builder *b, xla_list list, int64_t index) {
    check_index(b, index, list.count);
    return list.items[index];
}

xla_list tfc_xla_part(xla_builder *b, xla_list list, int begin, int end) {
    tfc_xla_require(b, begin >= 0 && begin <= end && end <= list.count, "it has too few axes or operands");
    return begin < end ? (xla_list){end - begin, list.items + begin} : XLA_SCALAR;
}

xla_list tfc_xla_join(xla_builder *b, xla_list first, xla_list second) {
    const xla_list joined = tfc_xla_list(b, first.count + second.count, NULL);
    tfc_copy(joined.items, first.items, (size_t)first.count * sizeof(void *));
    tfc_copy(joined.items + first.count, second.items, (size_t)second.count * sizeof(void *));
    return joined;
}

xla_list tfc_xla_append(xla_builder *b, xla_list list, xla_value item) {
    return tfc_xla_join(b, list, XLA_LIST(item));
}

xla_list tfc_xla_with(xla_builder *b, xla_list list, int64_t index, xla_value item) {
    check_index(b, index, list.count);
    const xla_list changed = tfc_xla_join(b, list, XLA_SCALAR);
    changed.items[index] = item;
    return changed;
}

xla_list tfc_xla_pick(xla_builder *b, xla_list list, xla_ints indices) {
    const xla_list picked = tfc_xla_list(b, indices.count, NULL);
    for (int i = 0; i < indices.count; i++)
        picked.items[i] = tfc_xla_item(b, list, indices.items[i]);
    return picked;
}

bool tfc_xla_same(xla_list first, xla_list second) {
    for (int i = 0; i < first.count && first.count == second.count; i++)
        if (first.items[i] != second.items[i])
            return false;
    return first.count == second.count;
}

xla_ints tfc_xla_range(xla_builder *b, int begin, int end) {
    tfc_xla_require(b, begin <= end, "it has too few axes");
    const xla_ints range = {end - begin, tfc_xla_alloc(b, (size_t)(end - begin), sizeof(int64_t))};
    for (int i = 0; i < range.count; i++)
        range.items[i] = begin + i;
    return range;
}

xla_ints tfc_xla_join_ints(xla_builder *b, xla_ints first, xla_ints second) {
    const xla_ints joined = tfc_xla_range(b, 0, first.count + second.count);
    tfc_copy(joined.items, first.items, (size_t)first.count * sizeof(int64_t));
    tfc_copy(joined.items + first.count, second.items, (size_t)second.count * sizeof(int64_t));
    return joined;
}

xla_ints tfc_xla_append_int(xla_builder *b, xla_ints list, int64_t item) {
    return tfc_xla_join_ints(b, list, XLA_INTS(item));
}

int tfc_xla_position(xla_ints list, int64_t item) {
    for (int i = 0; i < list.count; i++)
        if (list.items[i] == item)
            return i;
    return -1;
}

xla_ints tfc_xla_other_axes(xla_builder *b, xla_ints axes, int rank) {
    xla_ints others = tfc_xla_range(b, 0, rank);
    others.count = 0;
    for (int axis = 0; axis < rank; axis++)
        if (tfc_xla_position(axes, axis) < 0)
            others.items[others.count++] = axis;
    tfc_xla_require(b, others.count + axes.count == rank, "an axis is repeated, or out of range");
    return others;
}

xla_ints tfc_xla_inverse(xla_builder *b, xla_ints permutation) {
    tfc_xla_other_axes(b, permutation, permutation.count);
    const xla_ints inverse = tfc_xla_range(b, 0, permutation.count);
    for (int i = 0; i < permutation.count; i++)
        inverse.items[permutation.items[i]] = i;
    return inverse;
}

xla_list tfc_xla_scalars(xla_builder *b, xla_ints ints) {
    const xla_list scalars = tfc_xla_list(b, ints.count, NULL);
    for (int i = 0; i < ints.count; i++)
        scalars.items[i] = tfc_xla_int(b, ints.items[i]);
    return scalars;
}

xla_ints tfc_xla_static(xla_builder *b, xla_list scalars) {
    const xla_ints ints = tfc_xla_range(b, 0, scalars.count);
    for (int i = 0; i < scalars.count; i++) {
        if (!scalars.items[i]->constant)
            tfc_xla_fail(b, TF_UNIMPLEMENTED, "a size that must be static depends on the inputs");
        ints.items[i] = tfc_tensor_int(scalars.items[i]->constant, 0);
    }
    return ints;
}

xla_list tfc_xla_shape_from(xla_builder *b, tfc_shape shape) {
    const xla_list dims = tfc_xla_list(b, shape.rank, NULL);
    for (int i = 0; i < shape.rank; i++)
        if (shape.dims[i] >= 0)
            dims.items[i] = tfc_xla_int(b, shape.dims[i]);
    return dims;
}
