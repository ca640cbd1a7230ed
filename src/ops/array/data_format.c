/* Ops that translate axes and shapes from one data format to another. */
#include "op/op.h"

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
