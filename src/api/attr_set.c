/* From the API's forms of a value to a tfc_attr_value. */
#include "api/attr_set.h"

#include "format/proto/graph_def.h"

void tfc_attr_set_reset(tfc_attr_set *set) {
    tfc_status_clear(&set->failure);
    tfc_region_reset(&set->region);
    *set = (tfc_attr_set){.region = set->region};
}

void tfc_attr_set_free(tfc_attr_set *set) {
    tfc_status_clear(&set->failure);
    tfc_region_free(&set->region);
}

static bool is_usable(const tfc_attr_set *set) {
    return set && set->failure.code == TF_OK;
}

void *tfc_attr_set_alloc(tfc_attr_set *set, int count, size_t size) {
    if (!is_usable(set))
        return NULL;
    void *memory = count >= 0 ? tfc_region_alloc(&set->region, (size_t)count, size) : NULL;
    if (count < 0)
        tfc_status_set(&set->failure, TF_INVALID_ARGUMENT, "a list cannot have %d items", count);
    else if (!memory)
        tfc_status_set_out_of_memory(&set->failure);
    return memory;
}

TF_Code tfc_attr_set_report(const tfc_attr_set *set, TF_Status *status) {
    return is_usable(set) ? TF_OK : tfc_fail(status, set->failure.code, "%s", tfc_status_message(&set->failure));
}

static TF_Code append(tfc_attr_set *set, const char *name, const tfc_attr_value *value) {
    if (set->count == set->capacity) {
        int capacity = TFC_MAX(4, 2 * set->capacity);
        tfc_attr *items = tfc_region_new(&set->region, tfc_attr, (size_t)capacity);
        if (!items)
            return tfc_out_of_memory(&set->failure);
        tfc_copy(items, set->items, (size_t)set->count * sizeof *items);
        set->items = items;
        set->capacity = capacity;
    }
    tfc_attr *attr = &set->items[set->count];
    if (!(attr->name = tfc_region_strdup(&set->region, name)))
        return tfc_out_of_memory(&set->failure);
    return tfc_attr_value_copy(&set->region, value, &attr->value, &set->failure);
}

void tfc_attr_set_put(tfc_attr_set *set, const char *name, TF_AttrType type, bool is_list, int count,
                      const void *items) {
    if (!is_usable(set))
        return;
    if (!name || count < 0 || (count > 0 && !items)) {
        tfc_status_set(&set->failure, TF_INVALID_ARGUMENT, "an attribute's name or values are missing");
        return;
    }
    const tfc_attr_value value = {type, is_list, count, .items = items};
    const tfc_attr_value *first = tfc_attr_find(tfc_attr_set_view(set), name);
    if (!first && append(set, name, &value) == TF_OK)
        set->count++;
    for (int i = 0; first && i < set->count; i++)
        if (first == &set->items[i].value && !tfc_attr_value_equal(first, &value))
            set->conflict = set->items[i].name;
}

void tfc_attr_set_strings(tfc_attr_set *set, const char *name, bool is_list, int count, const void *const *values,
                          const size_t *lengths) {
    tfc_bytes *strings = tfc_attr_set_alloc(set, count, sizeof *strings);
    for (int i = 0; strings && i < count; i++)
        strings[i] = tfc_api_bytes(values[i], lengths[i]);
    tfc_attr_set_put(set, name, TF_ATTR_STRING, is_list, count, strings);
}

void tfc_attr_set_bools(tfc_attr_set *set, const char *name, bool is_list, int count, const unsigned char *values) {
    bool *bools = tfc_attr_set_alloc(set, count, sizeof *bools);
    for (int i = 0; bools && i < count; i++)
        bools[i] = values[i] != 0;
    tfc_attr_set_put(set, name, TF_ATTR_BOOL, is_list, count, bools);
}

void tfc_attr_set_shapes(tfc_attr_set *set, const char *name, bool is_list, int count, const int64_t *const *dims,
                         const int *ranks) {
    tfc_shape *shapes = tfc_attr_set_alloc(set, count, sizeof *shapes);
    for (int i = 0; shapes && i < count; i++) {
        int64_t *copy = tfc_attr_set_alloc(set, TFC_MAX(ranks[i], 0), sizeof *copy);
        for (int d = 0; copy && d < ranks[i]; d++)
            copy[d] = TFC_MAX(dims[i][d], TFC_UNKNOWN);
        shapes[i] = tfc_api_shape(copy, ranks[i]);
    }
    tfc_attr_set_put(set, name, TF_ATTR_SHAPE, is_list, count, shapes);
}

void tfc_attr_set_function_name(tfc_attr_set *set, const char *name, const char *function, size_t length) {
    if (!is_usable(set))
        return;
    tfc_bytes bytes = tfc_api_bytes(function, length);
    const tfc_func_ref callee = {tfc_region_copy(&set->region, bytes.data, bytes.size)};
    if (!callee.name)
        tfc_status_set_out_of_memory(&set->failure);
    tfc_attr_set_put(set, name, TF_ATTR_FUNC, false, 1, &callee);
}

void tfc_attr_set_tensors(tfc_attr_set *set, const char *name, bool is_list, int count, TF_Tensor *const *values,
                          TF_Status *status) {
    if (!tfc_enter(set, "operation", status))
        return;
    /* Marked as borrowed, so that the set takes copies: the client may write to its own afterwards. */
    tfc_tensor *lent = tfc_attr_set_alloc(set, count, sizeof *lent);
    const tfc_tensor **tensors = tfc_attr_set_alloc(set, count, sizeof(tfc_tensor *));
    for (int i = 0; tensors && i < count; i++) {
        if (!tfc_enter(values[i], "tensor", status))
            return;
        const tfc_tensor *given = values[i]->tensor;
        lent[i] = (tfc_tensor){given->dtype, true, given->shape, given->count, given->data};
        tensors[i] = &lent[i];
    }
    tfc_attr_set_put(set, name, TF_ATTR_TENSOR, is_list, count, tensors);
    tfc_attr_set_report(set, status);
}

void tfc_attr_set_proto(tfc_attr_set *set, const char *name, tfc_bytes proto, TF_Status *status) {
    tfc_attr_value value;
    if (!tfc_enter(set, "operation", status) || tfc_decode_attr_value(proto, &set->region, &value, status) != TF_OK)
        return;
    tfc_attr_set_put(set, name, value.type, value.is_list, value.count, value.items);
    tfc_attr_set_report(set, status);
}
