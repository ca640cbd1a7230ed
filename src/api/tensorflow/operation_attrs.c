/* Reading a TF_Operation's attributes. TensorFlow's getters differ in the code for a missing one, and so do these. */
#include "api/handles.h"
#include "format/proto/graph_def.h"

static tfc_attrs attrs_of(const TF_Operation *oper) {
    return oper ? tfc_node_of(oper)->attrs : (tfc_attrs){0};
}

int TF_OperationGetNumAttrs(TF_Operation *oper) {
    return attrs_of(oper).count;
}

int TF_OperationGetAttrNameLength(TF_Operation *oper, int i) {
    return i >= 0 && i < attrs_of(oper).count ? (int)strlen(attrs_of(oper).items[i].name) : -1;
}

void TF_OperationGetAttrName(TF_Operation *oper, int i, char *output, TF_Status *status) {
    int length = TF_OperationGetAttrNameLength(oper, i);
    tfc_status_clear(status);
    if (length < 0)
        tfc_status_set(status, TF_OUT_OF_RANGE, "there is no attribute number %d", i);
    else
        tfc_copy(output, attrs_of(oper).items[i].name, (size_t)length);
}

static const tfc_attr_value *find(TF_Operation *oper, const char *name, TF_Code if_missing, TF_Status *status) {
    if (!tfc_enter(oper, "operation", status) || !tfc_enter(name, "attribute's name", status))
        return NULL;
    const tfc_attr_value *value = tfc_attr_find(attrs_of(oper), name);
    if (!value)
        tfc_status_set(status, if_missing, "node '%s' has no attribute '%s'", TF_OperationName(oper), name);
    return value;
}

/* The value, cut to `most` items. It has none after a failure. */
static tfc_attr_value get(TF_Operation *oper, const char *name, TF_AttrType type, bool is_list, int most,
                          TF_Code if_missing, TF_Status *status) {
    const tfc_attr_value *value = find(oper, name, if_missing, status);
    if (value && value->is_list == is_list && (value->type == type || value->count == 0))
        return (tfc_attr_value){type, is_list, TFC_MAX(TFC_MIN(value->count, most), 0), .items = value->items};
    if (value)
        tfc_status_set(status, TF_INVALID_ARGUMENT, "attribute '%s' of node '%s' is not a %s%s", name,
                       TF_OperationName(oper), is_list ? "list of " : "single ", tfc_attr_type_name(type));
    return (tfc_attr_value){type, is_list};
}

static int64_t total_size(const tfc_attr_value *value) {
    if (value->count == 0 || (value->type != TF_ATTR_STRING && value->type != TF_ATTR_SHAPE))
        return -1;
    if (value->type == TF_ATTR_SHAPE && !value->is_list)
        return value->shapes[0].rank;
    int64_t total = 0;
    for (int i = 0; i < value->count; i++)
        total += value->type == TF_ATTR_STRING ? (int64_t)value->strings[i].size : TFC_MAX(value->shapes[i].rank, 0);
    return total;
}

TF_AttrMetadata TF_OperationGetAttrMetadata(TF_Operation *oper, const char *attr_name, TF_Status *status) {
    const tfc_attr_value *value = find(oper, attr_name, TF_INVALID_ARGUMENT, status);
    if (!value)
        return (TF_AttrMetadata){0};
    return (TF_AttrMetadata){value->is_list, value->is_list ? value->count : -1, value->type, total_size(value)};
}

void TF_OperationGetAttrString(TF_Operation *oper, const char *attr_name, void *value, size_t max_length,
                               TF_Status *status) {
    tfc_attr_value found = get(oper, attr_name, TF_ATTR_STRING, false, 1, TF_INVALID_ARGUMENT, status);
    if (found.count > 0)
        tfc_copy(value, found.strings[0].data, TFC_MIN(found.strings[0].size, max_length));
}

static void report_small_storage(const char *name, TF_Status *status) {
    tfc_status_set(status, TF_INVALID_ARGUMENT, "the storage is too small for attribute '%s'", name);
}

void TF_OperationGetAttrStringList(TF_Operation *oper, const char *attr_name, void **values, size_t *lengths,
                                   int max_values, void *storage, size_t storage_size, TF_Status *status) {
    tfc_attr_value found = get(oper, attr_name, TF_ATTR_STRING, true, max_values, TF_INVALID_ARGUMENT, status);
    size_t used = 0;
    for (int i = 0; i < found.count; used += lengths[i++]) {
        lengths[i] = found.strings[i].size;
        if (lengths[i] > storage_size - used) {
            report_small_storage(attr_name, status);
            return;
        }
        values[i] = used ? (char *)storage + used : storage;
        tfc_copy(values[i], found.strings[i].data, lengths[i]);
    }
}

/* For the types whose items the API spells as we do. */
static void get_plain(TF_Operation *oper, const char *name, TF_AttrType type, bool is_list, void *out, int most,
                      TF_Status *status) {
    static_assert(sizeof(bool) == sizeof(unsigned char), "bools are copied as bytes");
    tfc_attr_value found = get(oper, name, type, is_list, most, is_list ? TF_INVALID_ARGUMENT : TF_NOT_FOUND, status);
    tfc_copy(out, found.items, (size_t)found.count * tfc_attr_item_size(type));
}

void TF_OperationGetAttrInt(TF_Operation *oper, const char *attr_name, int64_t *value, TF_Status *status) {
    get_plain(oper, attr_name, TF_ATTR_INT, false, value, 1, status);
}

void TF_OperationGetAttrIntList(TF_Operation *oper, const char *attr_name, int64_t *values, int max_values,
                                TF_Status *status) {
    get_plain(oper, attr_name, TF_ATTR_INT, true, values, max_values, status);
}

void TF_OperationGetAttrFloat(TF_Operation *oper, const char *attr_name, float *value, TF_Status *status) {
    get_plain(oper, attr_name, TF_ATTR_FLOAT, false, value, 1, status);
}

void TF_OperationGetAttrFloatList(TF_Operation *oper, const char *attr_name, float *values, int max_values,
                                  TF_Status *status) {
    get_plain(oper, attr_name, TF_ATTR_FLOAT, true, values, max_values, status);
}

void TF_OperationGetAttrBool(TF_Operation *oper, const char *attr_name, unsigned char *value, TF_Status *status) {
    get_plain(oper, attr_name, TF_ATTR_BOOL, false, value, 1, status);
}

void TF_OperationGetAttrBoolList(TF_Operation *oper, const char *attr_name, unsigned char *values, int max_values,
                                 TF_Status *status) {
    get_plain(oper, attr_name, TF_ATTR_BOOL, true, values, max_values, status);
}

void TF_OperationGetAttrType(TF_Operation *oper, const char *attr_name, TF_DataType *value, TF_Status *status) {
    get_plain(oper, attr_name, TF_ATTR_TYPE, false, value, 1, status);
}

void TF_OperationGetAttrTypeList(TF_Operation *oper, const char *attr_name, TF_DataType *values, int max_values,
                                 TF_Status *status) {
    get_plain(oper, attr_name, TF_ATTR_TYPE, true, values, max_values, status);
}

void TF_OperationGetAttrShape(TF_Operation *oper, const char *attr_name, int64_t *value, int num_dims,
                              TF_Status *status) {
    tfc_attr_value found = get(oper, attr_name, TF_ATTR_SHAPE, false, 1, TF_NOT_FOUND, status);
    for (int i = 0; found.count > 0 && i < num_dims && i < found.shapes[0].rank; i++)
        value[i] = found.shapes[0].dims[i];
}

void TF_OperationGetAttrShapeList(TF_Operation *oper, const char *attr_name, int64_t **dims, int *num_dims,
                                  int num_shapes, int64_t *storage, int storage_size, TF_Status *status) {
    tfc_attr_value found = get(oper, attr_name, TF_ATTR_SHAPE, true, num_shapes, TF_NOT_FOUND, status);
    for (int i = 0; i < found.count; i++) {
        num_dims[i] = found.shapes[i].rank;
        dims[i] = storage;
        if (num_dims[i] > storage_size) {
            report_small_storage(attr_name, status);
            return;
        }
        for (int d = 0; d < num_dims[i]; d++, storage_size--)
            *storage++ = found.shapes[i].dims[d];
    }
}

void TF_OperationGetAttrTensorShapeProto(TF_Operation *oper, const char *attr_name, TF_Buffer *value,
                                         TF_Status *status) {
    tfc_attr_value found = get(oper, attr_name, TF_ATTR_SHAPE, false, 1, TF_INVALID_ARGUMENT, status);
    tfc_text text = {0};
    if (found.count > 0)
        tfc_fill_buffer(tfc_encode_shape(found.shapes[0], &text, status), &text, value, status);
}

void TF_OperationGetAttrTensorShapeProtoList(TF_Operation *oper, const char *attr_name, TF_Buffer **values,
                                             int max_values, TF_Status *status) {
    tfc_attr_value found = get(oper, attr_name, TF_ATTR_SHAPE, true, max_values, TF_INVALID_ARGUMENT, status);
    tfc_text text = {0};
    int made = 0;
    while (made < found.count &&
           (values[made] = tfc_new_buffer(tfc_encode_shape(found.shapes[made], &text, status), &text, status)))
        made++;
    for (; status->code != TF_OK && made > 0; values[made] = NULL)
        TF_DeleteBuffer(values[--made]);
}

static void copy_tensors(tfc_attr_value found, TF_Tensor **out, TF_Status *status) {
    int made = 0;
    while (made < found.count && tfc_api_tensor_copy(found.tensors[made], &out[made], status) == TF_OK)
        made++;
    for (; status->code != TF_OK && made > 0; out[made] = NULL)
        TF_DeleteTensor(out[--made]);
}

void TF_OperationGetAttrTensor(TF_Operation *oper, const char *attr_name, TF_Tensor **value, TF_Status *status) {
    *value = NULL;
    copy_tensors(get(oper, attr_name, TF_ATTR_TENSOR, false, 1, TF_NOT_FOUND, status), value, status);
}

void TF_OperationGetAttrTensorList(TF_Operation *oper, const char *attr_name, TF_Tensor **values, int max_values,
                                   TF_Status *status) {
    copy_tensors(get(oper, attr_name, TF_ATTR_TENSOR, true, max_values, TF_NOT_FOUND, status), values, status);
}

void TF_OperationGetAttrValueProto(TF_Operation *oper, const char *attr_name, TF_Buffer *output_attr_value,
                                   TF_Status *status) {
    const tfc_attr_value *value = find(oper, attr_name, TF_INVALID_ARGUMENT, status);
    tfc_text text = {0};
    if (value)
        tfc_fill_buffer(tfc_encode_attr_value(value, &text, status), &text, output_attr_value, status);
}
