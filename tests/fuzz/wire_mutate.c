/* Goes down to one field, taking for a message whatever parses as one, and changes it. */
#include "wire_mutate.h"

#include <stdlib.h>

#include "dice.h"
#include "format/proto/wire.h"
#include "op/registry.h"
#include "support/must.h"

enum { DEEPEST = 24, GROWTH = 16 };

/* 0 if it is no message. */
static size_t count_fields(tfc_bytes message) {
    size_t count = 0;
    for (tfc_wire_field field; message.size; count++)
        if (!tfc_wire_next(&message, &field))
            return 0;
    return count;
}

/* Any field, or else the one that holds a random byte, which favours those with much inside. Sets *whole to its bytes.
 */
static tfc_wire_field choose_field(dice *d, tfc_bytes message, size_t count, tfc_bytes *whole) {
    const size_t index = one_in(d, 3) ? roll(d, count) : count;
    const char *byte = message.data + (index < count ? message.size : roll(d, message.size));
    tfc_wire_field field = {0};
    for (size_t i = 0; i <= index && message.size && message.data <= byte; i++) {
        const char *start = message.data;
        tfc_wire_next(&message, &field);
        *whole = (tfc_bytes){start, (size_t)(message.data - start)};
    }
    return field;
}

/* Another payload that is reached by the same field numbers: a name for a name, a shape for a shape. */
static tfc_bytes find_cousin(dice *d, tfc_bytes message, const uint32_t *path, int depth) {
    for (int level = 0; level < depth; level++) {
        tfc_bytes rest = message;
        tfc_wire_field field;
        for (size_t seen = 0; tfc_wire_next(&rest, &field);)
            if (field.type == TFC_WIRE_BYTES && field.number == path[level] && one_in(d, ++seen))
                message = field.payload;
    }
    return message;
}

void mutate_plain(dice *d, tfc_bytes bytes, tfc_text *out) {
    uint8_t *copy = must_allocate(bytes.size + GROWTH);
    tfc_copy(copy, bytes.data, bytes.size);
    tfc_text_append(out, copy, d->mutate_bytes(copy, bytes.size, bytes.size + GROWTH));
    free(copy);
}

typedef struct {
    dice *d;
    tfc_bytes root;
    uint32_t path[DEEPEST];
    tfc_text *out;
} descent;

static void descend(descent *s, tfc_bytes message, int depth);

static void mutate_payload(descent *s, tfc_bytes payload, int depth) {
    const bool is_message = depth < DEEPEST && count_fields(payload) > 0;
    tfc_bytes other = payload;
    if (is_message && !one_in(s->d, 12)) {
        descend(s, payload, depth);
        return;
    }
    if (payload.size && payload.data[0] >= 'A' && payload.data[0] <= 'Z' && one_in(s->d, 4))
        other = tfc_bytes_of(tfc_op_table[roll(s->d, tfc_op_table_size)].name);
    else if (!one_in(s->d, 3))
        other = find_cousin(s->d, s->root, s->path, depth);
    if (tfc_bytes_equal(other, payload))
        mutate_plain(s->d, payload, s->out);
    else
        tfc_text_append(s->out, other.data, other.size);
}

static void mutate_field(descent *s, tfc_wire_field field, int depth) {
    if (one_in(s->d, 32))
        field.number = 1 + (uint32_t)roll(s->d, 16);
    if (field.type == TFC_WIRE_BYTES) {
        const size_t mark = tfc_wire_open(s->out, field.number);
        s->path[depth] = field.number;
        mutate_payload(s, field.payload, depth + 1);
        tfc_wire_close(s->out, mark);
        return;
    }
    const uint64_t value = one_in(s->d, 3) ? roll(s->d, 26) : (uint64_t)odd_integer(s->d, (int64_t)field.value);
    tfc_wire_put_tag(s->out, field.number, field.type);
    if (field.type == TFC_WIRE_VARINT)
        tfc_wire_put_varint(s->out, value);
    else
        tfc_wire_put_fixed(s->out, field.type == TFC_WIRE_FIXED32 ? 4 : 8, value);
}

static void descend(descent *s, tfc_bytes message, int depth) {
    tfc_bytes whole = message;
    const tfc_wire_field field = choose_field(s->d, message, count_fields(message), &whole);
    const size_t start = (size_t)(whole.data - message.data), end = start + whole.size;
    const bool is_added = one_in(s->d, 16), is_dropped = !is_added && one_in(s->d, 20);
    tfc_text_append(s->out, message.data, is_added ? end : start);
    if (is_added && one_in(s->d, 2))
        mutate_field(s, (tfc_wire_field){1 + (uint32_t)roll(s->d, 16), one_in(s->d, 2) ? TFC_WIRE_BYTES : 0}, depth);
    else if (!is_dropped)
        mutate_field(s, field, depth);
    tfc_text_append(s->out, message.data + end, message.size - end);
}

void mutate_message(dice *d, tfc_bytes message, tfc_text *out) {
    if (count_fields(message) == 0 || one_in(d, 32))
        mutate_plain(d, message, out);
    else
        descend(&(descent){d, message, .out = out}, message, 0);
}

size_t keep_if_fits(tfc_text *changed, uint8_t *data, size_t size, size_t capacity) {
    if (changed->size <= capacity) {
        size = changed->size;
        tfc_copy(data, changed->data, size);
    }
    tfc_text_free(changed);
    return size;
}

size_t mutate_wire(dice *d, uint8_t *data, size_t size, size_t capacity) {
    tfc_text changed = {0};
    mutate_message(d, (tfc_bytes){(const char *)data, size}, &changed);
    return keep_if_fits(&changed, data, size, capacity);
}
