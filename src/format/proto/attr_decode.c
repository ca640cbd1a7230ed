/* AttrValue to attributes. A single value is read as a list of one. */
#include "format/proto/fields.h"
#include "format/proto/graph_def.h"

/* The fields of an AttrValue. Its list has the same numbers, but has no placeholder, and its functions in that place.
 */
enum { LIST = 1, STRING, INT, FLOAT, BOOL, TYPE, SHAPE, TENSOR, PLACEHOLDER, FUNC, LISTED_FUNC = PLACEHOLDER };

static const struct {
    unsigned char attr_type, wire_type;
} kinds[] = {
    [LIST] = {TF_ATTR_STRING, TFC_WIRE_BYTES},
    [STRING] = {TF_ATTR_STRING, TFC_WIRE_BYTES},
    [INT] = {TF_ATTR_INT, TFC_WIRE_VARINT},
    [FLOAT] = {TF_ATTR_FLOAT, TFC_WIRE_FIXED32},
    [BOOL] = {TF_ATTR_BOOL, TFC_WIRE_VARINT},
    [TYPE] = {TF_ATTR_TYPE, TFC_WIRE_VARINT},
    [SHAPE] = {TF_ATTR_SHAPE, TFC_WIRE_BYTES},
    [TENSOR] = {TF_ATTR_TENSOR, TFC_WIRE_BYTES},
    [PLACEHOLDER] = {TF_ATTR_PLACEHOLDER, TFC_WIRE_BYTES},
    [FUNC] = {TF_ATTR_FUNC, TFC_WIRE_BYTES},
};

static TF_Code read_shape(tfc_decoder *d, tfc_bytes message, tfc_shape *out) {
    enum { DIM = 2, UNKNOWN_RANK, FIELDS, DIM_SIZE = 1, DIM_FIELDS };
    tfc_field fields[FIELDS], dim_fields[DIM_FIELDS];
    TFC_TRY(TFC_SCAN(d, message, fields));
    int64_t *dims;
    TFC_TRY(tfc_start_shape((size_t)fields[DIM].count, fields[UNKNOWN_RANK].integer, d->region, out, &dims, d->status));
    for (int i = 0; i < out->rank; i++) {
        TFC_TRY(TFC_SCAN(d, tfc_next_payload(&fields[DIM]), dim_fields));
        dims[i] = (int64_t)dim_fields[DIM_SIZE].integer;
    }
    return tfc_check_partial_shape(*out, d->status);
}

static TF_Code read_tensor_attr(tfc_decoder *d, tfc_bytes message, tfc_tensor **out) {
    TFC_TRY(tfc_read_tensor(d, message, out));
    return tfc_attr_adopt_tensor(d->region, out, d->status);
}

static TF_Code read_func(tfc_decoder *d, tfc_bytes message, tfc_func_ref *out) {
    enum { NAME = 1, ATTR, FIELDS, MESSAGES_A_LEVEL = 3 };
    if (d->depth + MESSAGES_A_LEVEL > TFC_MAX_MESSAGE_DEPTH)
        return tfc_fail(d->status, TF_INVALID_ARGUMENT, "%s", tfc_deep_message);
    tfc_field fields[FIELDS];
    TFC_TRY(TFC_SCAN(d, message, fields));
    TFC_TRY(tfc_decode_text(d, fields[NAME].last, &out->name));
    d->depth += MESSAGES_A_LEVEL;
    const TF_Code code = tfc_read_attrs(d, &fields[ATTR], &out->attrs);
    d->depth -= MESSAGES_A_LEVEL;
    return code;
}

static TF_Code read_item(tfc_decoder *d, TF_AttrType type, const tfc_wire_field *field, void *item) {
    tfc_bytes *string = item;
    switch (type) {
    case TF_ATTR_STRING:
        *string =
            (tfc_bytes){field->payload.size ? tfc_region_text(d->region, field->payload) : "", field->payload.size};
        return string->data ? TF_OK : tfc_out_of_memory(d->status);
    case TF_ATTR_PLACEHOLDER:
        string->size = field->payload.size;
        return tfc_decode_text(d, field->payload, &string->data);
    case TF_ATTR_INT:
        *(int64_t *)item = (int64_t)field->value;
        return TF_OK;
    case TF_ATTR_FLOAT:
        memcpy(item, &(uint32_t){(uint32_t)field->value}, sizeof(float));
        return TF_OK;
    case TF_ATTR_BOOL:
        *(bool *)item = field->value != 0;
        return TF_OK;
    case TF_ATTR_TYPE:
        *(TF_DataType *)item = (TF_DataType)field->value;
        return TF_OK;
    case TF_ATTR_SHAPE:
        return read_shape(d, field->payload, item);
    case TF_ATTR_TENSOR:
        return read_tensor_attr(d, field->payload, item);
    default:
        return read_func(d, field->payload, item);
    }
}

/* A list is walked twice: to find its type and count while `items` is NULL, and then to fill them. */
typedef struct list {
    TF_AttrType type;
    int count;
    char *items;
} list;

static TF_Code add_item(tfc_decoder *d, list *to, TF_AttrType type, const tfc_wire_field *field) {
    if (to->count > 0 && to->type != type)
        return tfc_fail(d->status, TF_INVALID_ARGUMENT, "a list holds values of several types");
    to->type = type;
    const size_t index = (size_t)to->count++;
    return to->items ? read_item(d, type, field, to->items + index * tfc_attr_item_size(type)) : TF_OK;
}

static TF_Code walk_list(tfc_decoder *d, tfc_bytes message, list *to) {
    for (tfc_wire_field field; message.size > 0;) {
        if (!tfc_wire_next_inline(&message, &field))
            return tfc_refuse_malformed(d);
        if (field.number < STRING || field.number > LISTED_FUNC)
            continue;
        const TF_AttrType type = field.number == LISTED_FUNC ? TF_ATTR_FUNC : kinds[field.number].attr_type;
        const int wire_type = kinds[field.number].wire_type;
        if (field.type == wire_type) {
            TFC_TRY(add_item(d, to, type, &field));
            continue;
        }
        for (tfc_bytes packed = field.payload; packed.size > 0;) {
            if (!tfc_wire_number(&packed, wire_type, &field.value))
                return tfc_refuse_malformed(d);
            TFC_TRY(add_item(d, to, type, &field));
        }
    }
    return TF_OK;
}

static TF_Code read_list(tfc_decoder *d, tfc_bytes message, tfc_attr_value *out) {
    list counted = {TF_ATTR_STRING};
    TFC_TRY(walk_list(d, message, &counted));
    list filled = {.items = tfc_attr_new_items(d->region, counted.type, counted.count)};
    if (!filled.items)
        return tfc_out_of_memory(d->status);
    *out = (tfc_attr_value){counted.type, true, counted.count, .items = filled.items};
    return walk_list(d, message, &filled);
}

/* The member of the oneof that comes last. Early writers left an empty list without any. */
static TF_Code find_member(tfc_decoder *d, tfc_bytes message, tfc_wire_field *member) {
    *member = (tfc_wire_field){.number = LIST};
    tfc_field parts = {0};
    while (message.size > 0) {
        const tfc_bytes from_here = message;
        tfc_wire_field next;
        if (!tfc_wire_next_inline(&message, &next))
            return tfc_refuse_malformed(d);
        if (next.number > FUNC || next.type != kinds[next.number].wire_type)
            continue;
        if (next.number != parts.number)
            parts = (tfc_field){.number = next.number, .rest = from_here};
        parts.count++;
        *member = next;
    }
    const bool is_message = parts.number == LIST || (parts.number >= SHAPE && parts.number != PLACEHOLDER);
    return is_message && parts.count > 1 ? tfc_merge_payloads(d, &parts, &member->payload) : TF_OK;
}

TF_Code tfc_read_attr_value(tfc_decoder *d, tfc_bytes message, tfc_attr_value *out) {
    tfc_wire_field member;
    TFC_TRY(find_member(d, message, &member));
    if (member.number == LIST)
        return read_list(d, member.payload, out);
    const TF_AttrType type = kinds[member.number].attr_type;
    void *item = tfc_attr_new_items(d->region, type, 1);
    *out = (tfc_attr_value){type, false, 1, .items = item};
    return item ? read_item(d, type, &member, item) : tfc_out_of_memory(d->status);
}

static TF_Code read_entry(tfc_decoder *d, tfc_bytes message, tfc_attr *out) {
    enum { KEY = 1, VALUE, FIELDS };
    tfc_field fields[FIELDS];
    tfc_bytes value;
    TFC_TRY(TFC_SCAN(d, message, fields));
    TFC_TRY(tfc_decode_text(d, fields[KEY].last, &out->name));
    TFC_TRY(tfc_merge_payloads(d, &fields[VALUE], &value));
    if (tfc_read_attr_value(d, value, &out->value) != TF_OK)
        return tfc_add_context(d->status, "attribute '%s'", out->name);
    return TF_OK;
}

TF_Code tfc_read_attrs(tfc_decoder *d, tfc_field *entries, tfc_attrs *out) {
    TFC_TRY(tfc_check_attr_count(d, entries->count));
    tfc_attr *items = tfc_region_new(d->region, tfc_attr, (size_t)entries->count);
    if (!items)
        return tfc_out_of_memory(d->status);
    *out = (tfc_attrs){0, items};
    for (int i = 0; i < entries->count; i++) {
        tfc_attr *next = &items[out->count];
        TFC_TRY(read_entry(d, tfc_next_payload(entries), next));
        /* Of entries with the same key, the last one counts. */
        tfc_attr_value *earlier = (tfc_attr_value *)tfc_attr_find(*out, next->name);
        if (earlier)
            *earlier = next->value;
        else
            out->count++;
    }
    return TF_OK;
}

TF_Code tfc_decode_attr_value(tfc_bytes bytes, tfc_region *region, tfc_attr_value *out, TF_Status *status) {
    TFC_TRY(tfc_check_message_size("AttrValue", bytes, status));
    tfc_decoder d = {region, .status = status};
    const TF_Code code = tfc_read_attr_value(&d, bytes, out);
    tfc_region_free(&d.scratch);
    return code == TF_INVALID_ARGUMENT ? tfc_add_context(status, "Invalid AttrValue") : code;
}

TF_Code tfc_decode_shape(tfc_bytes bytes, tfc_region *region, tfc_shape *out, TF_Status *status) {
    TFC_TRY(tfc_check_message_size("TensorShapeProto", bytes, status));
    const TF_Code code = read_shape(&(tfc_decoder){region, .status = status}, bytes, out);
    return code == TF_INVALID_ARGUMENT ? tfc_add_context(status, "Invalid TensorShapeProto") : code;
}
