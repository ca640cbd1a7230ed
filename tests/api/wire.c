/* Writes protobuf by hand. */
#include "wire.h"

#include <stdlib.h>
#include <string.h>

#include "support/must.h"

enum { VARINT = 0, DELIMITED = 2, FIXED32 = 5 };

typedef struct {
    char data[2048];
    size_t size;
} message;

static void put_raw(message *m, const void *data, size_t size) {
    if (size > sizeof m->data - m->size)
        die("the message is too long");
    memcpy(m->data + m->size, data, size);
    m->size += size;
}

static void put_varint(message *m, uint64_t value) {
    for (; value >= 0x80; value >>= 7)
        put_raw(m, &(uint8_t){(uint8_t)(value | 0x80)}, 1);
    put_raw(m, &(uint8_t){(uint8_t)value}, 1);
}

static void put_int(message *m, unsigned field, int64_t value) {
    put_varint(m, field << 3 | VARINT);
    put_varint(m, (uint64_t)value);
}

static void put_bytes(message *m, unsigned field, const void *data, size_t size) {
    put_varint(m, field << 3 | DELIMITED);
    put_varint(m, size);
    put_raw(m, data, size);
}

static void put_fields(message *m, const term *group);

static void put_shape(message *m, const test_shape *shape) {
    for (int i = 0; i < shape->rank; i++) {
        message dim = {0};
        put_int(&dim, 1, shape->dims[i]);
        put_bytes(m, 2, dim.data, dim.size);
    }
    if (shape->rank < 0)
        put_int(m, 3, true);
}

static void put_field(message *m, unsigned field, const term *value) {
    message inner = {0};
    if (value->kind == TERM_INT || value->kind == TERM_BOOL) {
        put_int(m, field, (int64_t)value->number.re);
    } else if (value->kind == TERM_TYPE) {
        put_int(m, field, value->type->dtype);
    } else if (value->kind == TERM_FLOAT) {
        put_varint(m, field << 3 | FIXED32);
        put_raw(m, &(float){(float)value->number.re}, sizeof(float));
    } else if (value->kind == TERM_STRING || value->kind == TERM_WORD) {
        put_bytes(m, field, value->text, value->kind == TERM_STRING ? value->size : strlen(value->text));
    } else {
        if (value->kind == TERM_SHAPE)
            put_shape(&inner, &value->shape);
        else
            put_fields(&inner, value);
        put_bytes(m, field, inner.data, inner.size);
    }
}

static void put_fields(message *m, const term *group) {
    for (size_t i = 0; i < group->count; i++)
        put_field(m, (unsigned)strtoul(group->items[i].key + 1, NULL, 10), &group->items[i]);
}

static void put_text(message *m, const char *fields) {
    term group = parse_terms(fields);
    put_fields(m, &group);
    term_free(&group);
}

TF_Buffer *wire(const char *fields) {
    message m = {0};
    put_text(&m, fields);
    return TF_NewBufferFromString(m.data, m.size);
}

/* AttrValue and its list give each kind the same number. */
static unsigned field_of(const term *value) {
    static const unsigned fields[TERM_GROUP + 1] = {
        [TERM_STRING] = 2, [TERM_WORD] = 2, [TERM_INT] = 3,  [TERM_FLOAT] = 4,
        [TERM_BOOL] = 5,   [TERM_TYPE] = 6, [TERM_SHAPE] = 7};
    return fields[value->kind];
}

static void put_attr(message *node, const term *attr) {
    message value = {0}, list = {0}, entry = {0};
    if (attr->kind == TERM_GROUP) {
        put_fields(&value, attr);
    } else if (attr->kind == TERM_LIST) {
        for (size_t i = 0; i < attr->count; i++)
            put_field(&list, field_of(&attr->items[i]), &attr->items[i]);
        put_bytes(&value, 1, list.data, list.size);
    } else {
        put_field(&value, field_of(attr), attr);
    }
    put_bytes(&entry, 1, attr->key, strlen(attr->key));
    put_bytes(&entry, 2, value.data, value.size);
    put_bytes(node, 5, entry.data, entry.size);
}

TF_Buffer *graph_def(const char *statements, const char *more) {
    message graph = {0};
    term program = parse_statements(statements);
    for (size_t n = 0; n < program.count; n++) {
        const term *items = program.items[n].items;
        message node = {0};
        put_bytes(&node, 1, items[0].key, strlen(items[0].key));
        put_field(&node, 2, &items[0]);
        for (size_t i = 1; i < program.items[n].count; i++) {
            if (!items[i].key)
                put_field(&node, 3, &items[i]);
            else if (strcmp(items[i].key, "device") == 0)
                put_field(&node, 4, &items[i]);
            else
                put_attr(&node, &items[i]);
        }
        put_bytes(&graph, 1, node.data, node.size);
    }
    term_free(&program);
    put_text(&graph, more);
    return TF_NewBufferFromString(graph.data, graph.size);
}

bool wire_equals(const TF_Buffer *buffer, const char *fields) {
    message m = {0};
    put_text(&m, fields);
    return buffer->length == m.size && (m.size == 0 || memcmp(buffer->data, m.data, m.size) == 0);
}

bool wire_contains(const TF_Buffer *buffer, const char *fields) {
    message m = {0};
    put_text(&m, fields);
    return memmem(buffer->data, buffer->length, m.data, m.size) != NULL;
}

TF_Code import_text(test_graph *g, const char *statements, const char *more, const TF_ImportGraphDefOptions *options) {
    TF_Buffer *def = graph_def(statements, more);
    TF_ImportGraphDefOptions *defaults = TF_NewImportGraphDefOptions();
    TF_GraphImportGraphDef(g->graph, def, options ? options : defaults, g->status);
    TF_DeleteImportGraphDefOptions(defaults);
    TF_DeleteBuffer(def);
    return TF_GetCode(g->status);
}
