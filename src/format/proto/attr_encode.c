/* Attributes to AttrValue. */
#include <stdlib.h>

#include "format/proto/codec.h"
#include "format/proto/graph_def.h"
#include "tensor/weight.h"

static Tfc__TensorProto *tensor_to_proto(tfc_encoder *e, const tfc_tensor *tensor) {
    tfc_tensor *elements = NULL;
    if (e->code == TF_OK)
        e->code = tfc_tensor_read(tensor, &elements, e->status);
    if (e->code == TF_OK && !tfc_region_defer(&e->region, tfc_tensor_release, elements))
        e->code = tfc_out_of_memory(e->status);
    return e->code == TF_OK ? tfc_tensor_to_proto(e, elements, TFC_FORM_COMPACT) : NULL;
}

static Tfc__NameAttrList *func_to_proto(tfc_encoder *e, const tfc_func_ref *func) {
    Tfc__NameAttrList *proto = tfc_encoder_message(e, &tfc__name_attr_list__descriptor);
    if (proto) {
        proto->name = (char *)func->name;
        proto->attr = tfc_attrs_to_proto(e, func->attrs, &proto->n_attr);
    }
    return proto;
}

/* `items` has room for the values in their generated form. */
static void fill_list(tfc_encoder *e, const tfc_attr_value *value, void *items, Tfc__AttrValue__ListValue *list) {
    size_t count = (size_t)value->count;
    switch (value->type) {
    case TF_ATTR_STRING:
    case TF_ATTR_PLACEHOLDER:
        for (list->s = items; list->n_s < count; list->n_s++)
            list->s[list->n_s] = tfc_field_of_bytes(value->strings[list->n_s]);
        break;
    case TF_ATTR_INT:
        list->i = (int64_t *)value->ints;
        list->n_i = count;
        break;
    case TF_ATTR_FLOAT:
        list->f = (float *)value->floats;
        list->n_f = count;
        break;
    case TF_ATTR_BOOL:
        for (list->b = items; list->n_b < count; list->n_b++)
            list->b[list->n_b] = value->bools[list->n_b];
        break;
    case TF_ATTR_TYPE:
        for (list->type = items; list->n_type < count; list->n_type++)
            list->type[list->n_type] = (Tfc__DataType)value->types[list->n_type];
        break;
    case TF_ATTR_SHAPE:
        for (list->shape = items; list->n_shape < count; list->n_shape++)
            list->shape[list->n_shape] = tfc_shape_to_proto(e, value->shapes[list->n_shape]);
        break;
    case TF_ATTR_TENSOR:
        for (list->tensor = items; list->n_tensor < count; list->n_tensor++)
            list->tensor[list->n_tensor] = tensor_to_proto(e, value->tensors[list->n_tensor]);
        break;
    case TF_ATTR_FUNC:
        for (list->func = items; list->n_func < count; list->n_func++)
            list->func[list->n_func] = func_to_proto(e, &value->funcs[list->n_func]);
        break;
    }
}

static void set_single(tfc_encoder *e, const tfc_attr_value *value, Tfc__AttrValue *proto) {
    switch (value->type) {
    case TF_ATTR_STRING:
        proto->value_case = TFC__ATTR_VALUE__VALUE_S;
        proto->s = tfc_field_of_bytes(*value->strings);
        break;
    case TF_ATTR_PLACEHOLDER:
        proto->value_case = TFC__ATTR_VALUE__VALUE_PLACEHOLDER;
        proto->placeholder = (char *)value->strings->data;
        break;
    case TF_ATTR_INT:
        proto->value_case = TFC__ATTR_VALUE__VALUE_I;
        proto->i = *value->ints;
        break;
    case TF_ATTR_FLOAT:
        proto->value_case = TFC__ATTR_VALUE__VALUE_F;
        proto->f = *value->floats;
        break;
    case TF_ATTR_BOOL:
        proto->value_case = TFC__ATTR_VALUE__VALUE_B;
        proto->b = *value->bools;
        break;
    case TF_ATTR_TYPE:
        proto->value_case = TFC__ATTR_VALUE__VALUE_TYPE;
        proto->type = (Tfc__DataType)*value->types;
        break;
    case TF_ATTR_SHAPE:
        proto->value_case = TFC__ATTR_VALUE__VALUE_SHAPE;
        proto->shape = tfc_shape_to_proto(e, *value->shapes);
        break;
    case TF_ATTR_TENSOR:
        proto->value_case = TFC__ATTR_VALUE__VALUE_TENSOR;
        proto->tensor = tensor_to_proto(e, *value->tensors);
        break;
    case TF_ATTR_FUNC:
        proto->value_case = TFC__ATTR_VALUE__VALUE_FUNC;
        proto->func = func_to_proto(e, value->funcs);
        break;
    }
}

Tfc__AttrValue *tfc_attr_value_to_proto(tfc_encoder *e, const tfc_attr_value *value) {
    Tfc__AttrValue *proto = tfc_encoder_message(e, &tfc__attr_value__descriptor);
    if (!proto)
        return NULL;
    if (!value->is_list) {
        set_single(e, value, proto);
        return proto;
    }
    proto->value_case = TFC__ATTR_VALUE__VALUE_LIST;
    proto->list = tfc_encoder_message(e, &tfc__attr_value__list_value__descriptor);
    void *items = tfc_encoder_alloc(e, (size_t)value->count, sizeof(ProtobufCBinaryData)); /* The widest. */
    if (proto->list && items)
        fill_list(e, value, items, proto->list);
    return proto;
}

static int compare_keys(const void *a, const void *b) {
    return strcmp((*(Tfc__AttrEntry *const *)a)->key, (*(Tfc__AttrEntry *const *)b)->key);
}

Tfc__AttrEntry **tfc_attrs_to_proto(tfc_encoder *e, tfc_attrs attrs, size_t *count) {
    Tfc__AttrEntry **entries = tfc_encoder_list(e, (size_t)attrs.count, count);
    for (size_t i = 0; i < *count; i++) {
        entries[i] = tfc_encoder_message(e, &tfc__attr_entry__descriptor);
        if (!entries[i])
            return NULL;
        entries[i]->key = (char *)attrs.items[i].name;
        entries[i]->value = tfc_attr_value_to_proto(e, &attrs.items[i].value);
    }
    if (entries)
        qsort(entries, *count, sizeof(void *), compare_keys);
    return entries;
}

TF_Code tfc_encode_attr_value(const tfc_attr_value *value, tfc_text *out, TF_Status *status) {
    tfc_encoder e = {.status = status};
    return tfc_encoder_finish(&e, tfc_attr_value_to_proto(&e, value), out);
}

TF_Code tfc_encode_shape(tfc_shape shape, tfc_text *out, TF_Status *status) {
    tfc_encoder e = {.status = status};
    return tfc_encoder_finish(&e, tfc_shape_to_proto(&e, shape), out);
}
