/* AttrValue to attributes. A single value is read as a list of one. */
#include "base/limits.h"
#include "format/proto/codec.h"
#include "format/proto/graph_def.h"

/* Values as the generated struct holds them. */
typedef struct source {
    TF_AttrType type;
    size_t count;
    const void *items;
} source;

static TF_Code decode_item(tfc_decoder *d, source from, size_t i, void *items) {
    switch (from.type) {
    case TF_ATTR_STRING:
    case TF_ATTR_PLACEHOLDER: {
        tfc_bytes bytes = from.type == TF_ATTR_STRING ? tfc_bytes_of_field(((const ProtobufCBinaryData *)from.items)[i])
                                                      : tfc_bytes_of(from.items);
        const char *copy = bytes.size ? tfc_region_copy(d->region, bytes.data, bytes.size) : "";
        ((tfc_bytes *)items)[i] = (tfc_bytes){copy, bytes.size};
        return copy ? TF_OK : tfc_out_of_memory(d->status);
    }
    case TF_ATTR_INT:
        ((int64_t *)items)[i] = ((const int64_t *)from.items)[i];
        return TF_OK;
    case TF_ATTR_FLOAT:
        ((float *)items)[i] = ((const float *)from.items)[i];
        return TF_OK;
    case TF_ATTR_BOOL:
        ((bool *)items)[i] = ((const protobuf_c_boolean *)from.items)[i] != 0;
        return TF_OK;
    case TF_ATTR_TYPE:
        ((TF_DataType *)items)[i] = (TF_DataType)((const Tfc__DataType *)from.items)[i];
        return TF_OK;
    case TF_ATTR_SHAPE:
        return tfc_shape_from_proto(((Tfc__TensorShapeProto *const *)from.items)[i], d->region, (tfc_shape *)items + i,
                                    d->status);
    case TF_ATTR_TENSOR: {
        tfc_tensor **tensor = (tfc_tensor **)items + i;
        TFC_TRY(tfc_tensor_from_proto(d, ((Tfc__TensorProto *const *)from.items)[i], tensor));
        return tfc_attr_adopt_tensor(d->region, tensor, d->status);
    }
    default: {
        const Tfc__NameAttrList *proto = ((Tfc__NameAttrList *const *)from.items)[i];
        tfc_func_ref *func = (tfc_func_ref *)items + i;
        TFC_TRY(tfc_decoder_keep(d, proto->name, &func->name));
        return tfc_attrs_from_proto(d, proto->n_attr, proto->attr, &func->attrs);
    }
    }
}

static TF_Code decode_items(tfc_decoder *d, source from, bool is_list, tfc_attr_value *out) {
    static const unsigned char sizes[] = {
        [TF_ATTR_STRING] = sizeof(tfc_bytes),    [TF_ATTR_INT] = sizeof(int64_t),
        [TF_ATTR_FLOAT] = sizeof(float),         [TF_ATTR_BOOL] = sizeof(bool),
        [TF_ATTR_TYPE] = sizeof(TF_DataType),    [TF_ATTR_SHAPE] = sizeof(tfc_shape),
        [TF_ATTR_TENSOR] = sizeof(tfc_tensor *), [TF_ATTR_PLACEHOLDER] = sizeof(tfc_bytes),
        [TF_ATTR_FUNC] = sizeof(tfc_func_ref),
    };
    void *items = tfc_region_alloc(d->region, from.count, sizes[from.type]);
    if (!items)
        return tfc_out_of_memory(d->status);
    for (size_t i = 0; i < from.count; i++)
        TFC_TRY(decode_item(d, from, i, items));
    *out = (tfc_attr_value){from.type, is_list, (int)from.count, .strings = items};
    return TF_OK;
}

static TF_Code decode_list(tfc_decoder *d, const Tfc__AttrValue__ListValue *list, tfc_attr_value *out) {
    const source fields[] = {
        {TF_ATTR_STRING, list->n_s, list->s},
        {TF_ATTR_INT, list->n_i, list->i},
        {TF_ATTR_FLOAT, list->n_f, list->f},
        {TF_ATTR_BOOL, list->n_b, list->b},
        {TF_ATTR_TYPE, list->n_type, list->type},
        {TF_ATTR_SHAPE, list->n_shape, list->shape},
        {TF_ATTR_TENSOR, list->n_tensor, list->tensor},
        {TF_ATTR_FUNC, list->n_func, list->func},
    };
    source chosen = fields[0];
    for (size_t i = 1; i < TFC_COUNT_OF(fields); i++) {
        if (fields[i].count > 0 && chosen.count > 0)
            return tfc_fail(d->status, TF_INVALID_ARGUMENT, "a list holds values of several types");
        if (fields[i].count > 0)
            chosen = fields[i];
    }
    return decode_items(d, chosen, true, out);
}

TF_Code tfc_attr_value_from_proto(tfc_decoder *d, const Tfc__AttrValue *proto, tfc_attr_value *out) {
    switch (proto ? proto->value_case : TFC__ATTR_VALUE__VALUE__NOT_SET) {
    case TFC__ATTR_VALUE__VALUE_LIST:
        return decode_list(d, proto->list, out);
    case TFC__ATTR_VALUE__VALUE_S:
        return decode_items(d, (source){TF_ATTR_STRING, 1, &proto->s}, false, out);
    case TFC__ATTR_VALUE__VALUE_I:
        return decode_items(d, (source){TF_ATTR_INT, 1, &proto->i}, false, out);
    case TFC__ATTR_VALUE__VALUE_F:
        return decode_items(d, (source){TF_ATTR_FLOAT, 1, &proto->f}, false, out);
    case TFC__ATTR_VALUE__VALUE_B:
        return decode_items(d, (source){TF_ATTR_BOOL, 1, &proto->b}, false, out);
    case TFC__ATTR_VALUE__VALUE_TYPE:
        return decode_items(d, (source){TF_ATTR_TYPE, 1, &proto->type}, false, out);
    case TFC__ATTR_VALUE__VALUE_SHAPE:
        return decode_items(d, (source){TF_ATTR_SHAPE, 1, &proto->shape}, false, out);
    case TFC__ATTR_VALUE__VALUE_TENSOR:
        return decode_items(d, (source){TF_ATTR_TENSOR, 1, &proto->tensor}, false, out);
    case TFC__ATTR_VALUE__VALUE_PLACEHOLDER:
        return decode_items(d, (source){TF_ATTR_PLACEHOLDER, 1, proto->placeholder}, false, out);
    case TFC__ATTR_VALUE__VALUE_FUNC:
        return decode_items(d, (source){TF_ATTR_FUNC, 1, &proto->func}, false, out);
    default: /* Early writers left an empty list without a value. */
        return decode_items(d, (source){TF_ATTR_STRING, 0, NULL}, true, out);
    }
}

/* Of entries with the same key, the last one counts. */
static bool is_overridden(size_t count, Tfc__AttrEntry *const *entries, size_t index) {
    const char *key = entries[index]->key;
    for (size_t i = index + 1; i < count; i++)
        if (entries[i]->key[0] == key[0] && strcmp(entries[i]->key, key) == 0)
            return true;
    return false;
}

TF_Code tfc_attrs_from_proto(tfc_decoder *d, size_t count, Tfc__AttrEntry *const *entries, tfc_attrs *out) {
    if (count > TFC_MAX_ATTRS)
        return tfc_fail(d->status, TF_INVALID_ARGUMENT, "%zu attributes are above the limit of %d", count,
                        TFC_MAX_ATTRS);
    tfc_attr *items = tfc_region_new(d->region, tfc_attr, count);
    if (!items)
        return tfc_out_of_memory(d->status);
    *out = (tfc_attrs){0, items};
    for (size_t i = 0; i < count; i++) {
        if (is_overridden(count, entries, i))
            continue;
        tfc_attr *attr = &items[out->count++];
        TFC_TRY(tfc_decoder_keep(d, entries[i]->key, &attr->name));
        if (tfc_attr_value_from_proto(d, entries[i]->value, &attr->value) != TF_OK)
            return tfc_add_context(d->status, "attribute '%s'", attr->name);
    }
    return TF_OK;
}

TF_Code tfc_decode_attr_value(tfc_bytes bytes, tfc_region *region, tfc_attr_value *out, TF_Status *status) {
    tfc_decoder d = {region, .status = status};
    const Tfc__AttrValue *proto;
    TF_Code code = tfc_unpack(&tfc__attr_value__descriptor, bytes, &d.scratch, &proto, status);
    if (code == TF_OK)
        code = tfc_attr_value_from_proto(&d, proto, out);
    tfc_region_free(&d.scratch);
    return code;
}

TF_Code tfc_decode_shape(tfc_bytes bytes, tfc_region *region, tfc_shape *out, TF_Status *status) {
    tfc_region scratch = {0};
    const Tfc__TensorShapeProto *proto;
    TF_Code code = tfc_unpack(&tfc__tensor_shape_proto__descriptor, bytes, &scratch, &proto, status);
    if (code == TF_OK)
        code = tfc_shape_from_proto(proto, region, out, status);
    tfc_region_free(&scratch);
    return code;
}
