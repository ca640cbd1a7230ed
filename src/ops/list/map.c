/* Tensor maps, whose keys and values may each be of any type and shape. */
#include "base/text.h"
#include "compute/collection.h"
#include "compute/strings.h"

static void append_key(tfc_text *text, const tfc_tensor *key) {
    tfc_text_printf(text, "%d %d ", (int)key->dtype, key->shape.rank);
    tfc_text_append(text, key->shape.dims, (size_t)key->shape.rank * sizeof(int64_t));
    if (key->dtype != TF_STRING)
        tfc_text_append(text, key->data, tfc_tensor_bytes(key));
    for (size_t i = 0; key->dtype == TF_STRING && i < key->count; i++) {
        tfc_bytes bytes = tfc_string_bytes(tfc_tensor_at(key, i));
        tfc_text_printf(text, "%zu ", bytes.size);
        tfc_text_append(text, bytes.data, bytes.size);
    }
}

/* Input 1 as a string that tells it from every other key. */
static TF_Code encode_key(const tfc_call *k, const void **code) {
    tfc_tensor *string;
    TFC_TRY(tfc_scratch_tensor(k, TF_STRING, TFC_SCALAR, &string));
    *code = string->data;
    tfc_text *text;
    TFC_TRY(tfc_scratch_text(k, &text));
    append_key(text, k->in[1]);
    return text->failed ? tfc_out_of_memory(k->status)
                        : tfc_string_assign(string->data, tfc_text_bytes(text), k->status);
}

typedef struct place {
    const tfc_collection *map;
    const void *code;
    size_t row;
} place;

static TF_Code find_key(const tfc_call *k, bool must_exist, place *found) {
    TFC_TRY(tfc_input_collection(k, 0, &tfc_map_class, &found->map));
    TFC_TRY(encode_key(k, &found->code));
    found->row = tfc_entries_find(&found->map->codes, found->code);
    return must_exist && found->row == TFC_NO_ROW ? tfc_invalid(k, "the map does not have that key") : TF_OK;
}

static TF_Code empty_run(const tfc_call *k) {
    tfc_collection *map;
    return tfc_output_new_collection(k, &tfc_map_class, &map);
}

const tfc_op tfc_op_EmptyTensorMap = {
    .flags = TFC_OP_PURE | TFC_OP_MAKES_OUTPUTS, .shape = tfc_scalar_shapes, .run = empty_run};

static TF_Code size_run(const tfc_call *k) {
    const tfc_collection *map;
    TFC_TRY(tfc_input_collection(k, 0, &tfc_map_class, &map));
    tfc_tensor_set_int(k->out[0], 0, (int64_t)map->codes.count);
    return TF_OK;
}

const tfc_op tfc_op_TensorMapSize = {.flags = TFC_OP_PURE, .shape = tfc_scalar_shapes, .run = size_run};

static TF_Code has_key_run(const tfc_call *k) {
    place found;
    TFC_TRY(find_key(k, false, &found));
    *(bool *)k->out[0]->data = found.row != TFC_NO_ROW;
    return TF_OK;
}

const tfc_op tfc_op_TensorMapHasKey = {.flags = TFC_OP_PURE, .shape = tfc_scalar_shapes, .run = has_key_run};

static TF_Code check_dtype(const tfc_call *k, const tfc_tensor *item) {
    if (item->dtype != k->out_facts[0].dtype)
        return tfc_invalid(k, "the map holds %s, not %s", tfc_dtype_name(item->dtype),
                           tfc_dtype_name(k->out_facts[0].dtype));
    return TF_OK;
}

static TF_Code lookup_run(const tfc_call *k) {
    place found;
    TFC_TRY(find_key(k, true, &found));
    const tfc_tensor *value = found.map->items.items[2 * found.row + 1];
    TFC_TRY(check_dtype(k, value));
    return tfc_share_output(k, 0, value);
}

const tfc_op tfc_op_TensorMapLookup = {.flags = TFC_OP_PURE | TFC_OP_MAKES_OUTPUTS, .run = lookup_run};

static TF_Code insert_run(const tfc_call *k) {
    place found;
    tfc_collection **map;
    TFC_TRY(find_key(k, false, &found));
    TFC_TRY(tfc_output_changed_collections(k, &map));
    return tfc_collection_insert(*map, found.code, k->in[1], k->in[2], k->status);
}

const tfc_op tfc_op_TensorMapInsert = {
    .flags = TFC_OP_PURE | TFC_OP_MAKES_OUTPUTS, .shape = tfc_scalar_shapes, .run = insert_run};

static TF_Code erase_run(const tfc_call *k) {
    place found;
    tfc_collection **changed;
    TFC_TRY(find_key(k, true, &found));
    TFC_TRY(tfc_output_changed_collections(k, &changed));
    tfc_collection *map = *changed;
    tfc_entries_remove(&map->codes, found.row);
    size_t last = map->codes.count;
    for (size_t i = 0; i < 2; i++)
        TFC_TRY(tfc_collection_set(map, 2 * found.row + i, map->items.items[2 * last + i], k->status));
    return tfc_tensors_resize(&map->items, 2 * last, k->status);
}

const tfc_op tfc_op_TensorMapErase = {
    .flags = TFC_OP_PURE | TFC_OP_MAKES_OUTPUTS, .shape = tfc_scalar_shapes, .run = erase_run};

static TF_Code stack_keys_run(const tfc_call *k) {
    const tfc_collection *map;
    TFC_TRY(tfc_input_collection(k, 0, &tfc_map_class, &map));
    if (map->codes.count == 0)
        return tfc_invalid(k, "the map is empty");
    tfc_tensor **keys = tfc_scratch(k, map->codes.count, sizeof(tfc_tensor *));
    if (!keys)
        return TF_RESOURCE_EXHAUSTED;
    for (size_t row = 0; row < map->codes.count; row++) {
        keys[row] = map->items.items[2 * row];
        TFC_TRY(check_dtype(k, keys[row]));
    }
    return tfc_output_stacked(k, 0, keys, map->codes.count, TFC_UNKNOWN_SHAPE);
}

const tfc_op tfc_op_TensorMapStackKeys = {.flags = TFC_OP_PURE | TFC_OP_MAKES_OUTPUTS, .run = stack_keys_run};
