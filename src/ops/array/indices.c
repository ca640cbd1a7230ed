/* Ops that compute with indices and with the order of axes. */
#include <inttypes.h>

#include "ops/common/gather.h"

static TF_Code invert_permutation_shape(tfc_infer *c) {
    return tfc_input_with_rank(c, 0, 1, &c->out[0].shape);
}

static TF_Code invert_permutation_run(const tfc_call *k) {
    tfc_tensor *inverse = k->out[0];
    const int64_t *x = tfc_input_indices(k, 0);
    if (!x)
        return TF_RESOURCE_EXHAUSTED;
    TFC_TRY(tfc_check_indices(x, inverse->count, (int64_t)inverse->count, k->status));
    memset(inverse->data, -1, tfc_tensor_bytes(inverse));
    for (size_t i = 0; i < inverse->count; i++) {
        if (tfc_tensor_int(inverse, (size_t)x[i]) != -1)
            return tfc_invalid(k, "%" PRId64 " appears twice in the permutation", x[i]);
        tfc_tensor_set_int(inverse, (size_t)x[i], (int64_t)i);
    }
    return TF_OK;
}

const tfc_op tfc_op_InvertPermutation = {
    .flags = TFC_OP_PURE, .shape = invert_permutation_shape, .run = invert_permutation_run};

static TF_Code unravel_shape(tfc_infer *c) {
    tfc_shape rank;
    TFC_TRY(tfc_when_run(c, tfc_require_rank_in(c, 0, 0, 1)));
    TFC_TRY(tfc_input_with_rank(c, 1, 1, &rank));
    return tfc_concat_shapes(c, rank, tfc_input_shape(c, 0), &c->out[0].shape);
}

static TF_Code unravel_run(const tfc_call *k) {
    const tfc_tensor *indices = k->in[0], *dims = k->in[1];
    int64_t size = 1;
    if (indices->count == 0)
        return tfc_invalid(k, "there are no indices");
    for (size_t i = 0; i < dims->count; i++)
        if (tfc_tensor_int(dims, i) <= 0 || !tfc_checked_mul(size, tfc_tensor_int(dims, i), &size) ||
            (dims->dtype == TF_INT32 && size > INT32_MAX))
            return tfc_invalid(k, "dims must be positive, and their product must fit their type");
    for (size_t i = 0; i < indices->count; i++) {
        int64_t index = tfc_tensor_int(indices, i);
        if (index >= size)
            return tfc_invalid(k, "index %" PRId64 " is beyond the %" PRId64 " elements", index, size);

        for (size_t axis = dims->count; axis-- > 0;) {
            const int64_t dim = tfc_tensor_int(dims, axis);
            tfc_tensor_set_int(k->out[0], axis * indices->count + i, index % dim);
            index /= dim;
        }
    }
    return TF_OK;
}

const tfc_op tfc_op_UnravelIndex = {.flags = TFC_OP_PURE, .shape = unravel_shape, .run = unravel_run};

enum { LONGEST_FORMAT = 5 };

/* Where each axis of the source format is in the destination format. */
typedef struct axis_map {
    size_t count, places[LONGEST_FORMAT];
} axis_map;

static bool is_spatial(char letter, size_t format_length) {
    return letter == 'H' || letter == 'W' || (letter == 'D' && format_length == LONGEST_FORMAT);
}

/* Counts all axes, or only the spatial ones. */
static TF_Code map_axes(const tfc_call *k, bool only_spatial, axis_map *map) {
    const tfc_bytes from = tfc_attr_string(k->attrs, "src_format"), to = tfc_attr_string(k->attrs, "dst_format");
    bool is_valid = from.size == to.size && (from.size == LONGEST_FORMAT - 1 || from.size == LONGEST_FORMAT);
    *map = (axis_map){0};
    for (size_t i = 0; is_valid && i < from.size; i++) {
        const char *found = memchr(to.data, from.data[i], to.size);
        is_valid = found && !memchr(from.data, from.data[i], i);
        if (!is_valid || (only_spatial && !is_spatial(*found, to.size)))
            continue;
        for (const char *letter = to.data; letter < found; letter++)
            map->places[map->count] += !only_spatial || is_spatial(*letter, to.size);
        map->count++;
    }
    return is_valid ? TF_OK
                    : tfc_invalid(k, "the formats must have the same 4 or 5 letters, but are '%.*s' and '%.*s'",
                                  TFC_BYTES_ARGS(from), TFC_BYTES_ARGS(to));
}

static TF_Code dim_map_run(const tfc_call *k) {
    axis_map map;
    TFC_TRY(map_axes(k, false, &map));
    const int64_t rank = (int64_t)map.count;
    for (size_t i = 0; i < k->in[0]->count; i++)
        tfc_tensor_set_int(k->out[0], i, (int64_t)map.places[(tfc_tensor_int(k->in[0], i) % rank + rank) % rank]);
    return TF_OK;
}

const tfc_op tfc_op_DataFormatDimMap = {.flags = TFC_OP_PURE, .shape = tfc_unchanged_shape, .run = dim_map_run};

static TF_Code vec_permute_run(const tfc_call *k) {
    const tfc_tensor *x = k->in[0];
    const bool has_pairs = tfc_shape_compatible(x->shape, TFC_SHAPE(TFC_UNKNOWN, 2));
    const size_t row_size = has_pairs ? 2 : 1, rows = x->count / row_size;
    axis_map map;
    TFC_TRY(map_axes(k, rows < LONGEST_FORMAT - 1, &map));
    if ((x->shape.rank != 1 && !has_pairs) || rows != map.count)
        return tfc_invalid(k, "the shape %s has no number or pair for each axis, or each spatial one",
                           TFC_SHAPE_TEXT(x->shape));
    for (size_t i = 0; i < rows; i++)
        memcpy(tfc_tensor_at(k->out[0], map.places[i] * row_size), tfc_tensor_at(x, i * row_size),
               row_size * tfc_dtype_size(x->dtype));
    return TF_OK;
}

const tfc_op tfc_op_DataFormatVecPermute = {
    .flags = TFC_OP_PURE | TFC_OP_MOVES_VALUES, .shape = tfc_unchanged_shape, .run = vec_permute_run};
