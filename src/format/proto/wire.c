/* Varints, fixed-width integers and fields of the protobuf wire encoding. */
#include "format/proto/wire.h"

bool tfc_wire_varint(tfc_bytes *in, uint64_t *value) {
    uint64_t sum = 0;
    for (size_t i = 0; i < in->size && i < TFC_MAX_VARINT_SIZE; i++) {
        sum |= (uint64_t)(in->data[i] & 0x7f) << (7 * i);
        if (!(in->data[i] & 0x80)) {
            in->data += i + 1;
            in->size -= i + 1;
            *value = sum;
            return true;
        }
    }
    return false;
}

bool tfc_wire_take(tfc_bytes *in, uint64_t size, tfc_bytes *taken) {
    if (size > in->size)
        return false;
    *taken = (tfc_bytes){in->data, (size_t)size};
    if (size > 0) {
        in->data += size;
        in->size -= (size_t)size;
    }
    return true;
}

bool tfc_wire_fixed(tfc_bytes *in, size_t width, uint64_t *value) {
    tfc_bytes bytes;
    if (!tfc_wire_take(in, width, &bytes))
        return false;
    *value = 0;
    for (size_t i = 0; i < width; i++)
        *value |= (uint64_t)(uint8_t)bytes.data[i] << (8 * i);
    return true;
}

bool tfc_wire_next(tfc_bytes *in, tfc_wire_field *field) {
    uint64_t tag;
    if (!tfc_wire_varint(in, &tag) || tag > UINT32_MAX || tag >> 3 == 0)
        return false;
    *field = (tfc_wire_field){.number = (uint32_t)(tag >> 3), .type = (int)(tag & 7)};
    switch (field->type) {
    case TFC_WIRE_VARINT:
        return tfc_wire_varint(in, &field->value);
    case TFC_WIRE_FIXED64:
        return tfc_wire_fixed(in, 8, &field->value);
    case TFC_WIRE_FIXED32:
        return tfc_wire_fixed(in, 4, &field->value);
    case TFC_WIRE_BYTES:
        return tfc_wire_varint(in, &field->value) && tfc_wire_take(in, field->value, &field->payload);
    default:
        return false;
    }
}

void tfc_wire_put_varint(tfc_text *out, uint64_t value) {
    uint8_t bytes[TFC_MAX_VARINT_SIZE];
    size_t size = 0;
    for (; value >= 0x80; value >>= 7)
        bytes[size++] = (uint8_t)(value | 0x80);
    bytes[size++] = (uint8_t)value;
    tfc_text_append(out, bytes, size);
}

void tfc_wire_put_fixed(tfc_text *out, size_t width, uint64_t value) {
    uint8_t bytes[sizeof value];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (uint8_t)(value >> (8 * i));
    tfc_text_append(out, bytes, width);
}

void tfc_wire_put_tag(tfc_text *out, uint32_t number, int type) {
    tfc_wire_put_varint(out, (uint64_t)number << 3 | (uint64_t)type);
}

void tfc_wire_put_bytes(tfc_text *out, uint32_t number, tfc_bytes payload) {
    tfc_wire_put_tag(out, number, TFC_WIRE_BYTES);
    tfc_wire_put_varint(out, payload.size);
    tfc_text_append(out, payload.data, payload.size);
}

/* A varint may be longer than it needs to be, so a length gets room for the largest that protobuf allows. */
enum { LENGTH_WIDTH = 5 };

size_t tfc_wire_open(tfc_text *out, uint32_t number) {
    tfc_wire_put_tag(out, number, TFC_WIRE_BYTES);
    tfc_wire_put_fixed(out, LENGTH_WIDTH, 0);
    return out->size;
}

void tfc_wire_close(tfc_text *out, size_t mark) {
    if (out->failed)
        return;
    uint64_t length = out->size - mark;
    for (size_t i = LENGTH_WIDTH; i > 0; i--, length >>= 7)
        out->data[mark - i] = (char)((length & 0x7f) | (i > 1 ? 0x80 : 0));
}
