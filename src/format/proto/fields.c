/* One pass over a message finds its fields, and checks that they are whole. */
#include "format/proto/fields.h"

#include "base/limits.h"
#include "base/utf8.h"

TF_Code tfc_refuse_malformed(tfc_decoder *d) {
    return tfc_fail(d->status, TF_INVALID_ARGUMENT, "%s", tfc_malformed_message);
}

TF_Code tfc_scan_fields(tfc_decoder *d, tfc_bytes message, uint32_t count, tfc_field *fields) {
    for (uint32_t number = 0; number < count; number++)
        fields[number] = (tfc_field){.number = number};
    while (message.size > 0) {
        const tfc_bytes from_here = message;
        tfc_wire_field next;
        if (!tfc_wire_next_inline(&message, &next))
            return tfc_refuse_malformed(d);
        if (next.number >= count)
            continue;
        tfc_field *field = &fields[next.number];
        if (next.type == TFC_WIRE_VARINT)
            field->integer = next.value;
        if (next.type != TFC_WIRE_BYTES)
            continue;
        if (field->count++ == 0)
            field->rest = from_here;
        field->last = next.payload;
    }
    return TF_OK;
}

tfc_bytes tfc_next_payload(tfc_field *field) {
    for (tfc_wire_field next; tfc_wire_next_inline(&field->rest, &next);)
        if (next.number == field->number && next.type == TFC_WIRE_BYTES)
            return next.payload;
    return (tfc_bytes){0};
}

TF_Code tfc_merge_payloads(tfc_decoder *d, tfc_field *field, tfc_bytes *out) {
    *out = field->last;
    if (field->count < 2)
        return TF_OK;
    size_t size = 0;
    tfc_field measured = *field;
    for (int i = 0; i < field->count; i++) {
        const tfc_bytes part = tfc_next_payload(&measured);
        if (!tfc_wire_is_message(part))
            return tfc_refuse_malformed(d);
        size += part.size;
    }
    char *end = tfc_region_new(&d->scratch, char, size);
    if (!end)
        return tfc_out_of_memory(d->status);
    *out = (tfc_bytes){end, size};
    for (int i = 0; i < field->count; i++) {
        const tfc_bytes part = tfc_next_payload(field);
        tfc_copy(end, part.data, part.size);
        end += part.size;
    }
    return TF_OK;
}

TF_Code tfc_decode_text(tfc_decoder *d, tfc_bytes payload, const char **out) {
    if (!tfc_is_c_text(payload))
        return tfc_fail(d->status, TF_INVALID_ARGUMENT, "%s", tfc_bad_text_message);
    *out = payload.size > 0 ? tfc_region_text(d->region, payload) : "";
    return *out ? TF_OK : tfc_out_of_memory(d->status);
}

static TF_Code read_pair(tfc_decoder *d, tfc_bytes message, tfc_name_pair *out) {
    enum { NAME = 1, SOURCE, FIELDS };
    tfc_field fields[FIELDS];
    TFC_TRY(TFC_SCAN(d, message, fields));
    TFC_TRY(tfc_decode_text(d, fields[NAME].last, &out->name));
    return tfc_decode_text(d, fields[SOURCE].last, &out->source);
}

TF_Code tfc_read_name_pairs(tfc_decoder *d, tfc_field *field, int *count, const tfc_name_pair **out) {
    tfc_name_pair *pairs = tfc_region_new(d->region, tfc_name_pair, (size_t)field->count);
    if (!pairs)
        return tfc_out_of_memory(d->status);
    for (int i = 0; i < field->count; i++)
        TFC_TRY(read_pair(d, tfc_next_payload(field), &pairs[i]));
    *count = field->count;
    *out = pairs;
    return TF_OK;
}

TF_Code tfc_check_attr_count(tfc_decoder *d, int count) {
    if (count > TFC_MAX_ATTRS)
        return tfc_fail(d->status, TF_INVALID_ARGUMENT, "%d attributes are above the limit of %d", count,
                        TFC_MAX_ATTRS);
    return TF_OK;
}

TF_Code tfc_check_part_count(tfc_decoder *d, size_t count, const char *what) {
    if (count > TFC_MAX_GRAPH_NODES)
        return tfc_fail(d->status, TF_RESOURCE_EXHAUSTED, "%zu %s are above the limit of %d", count, what,
                        TFC_MAX_GRAPH_NODES);
    return TF_OK;
}
