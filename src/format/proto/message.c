/* Guards protobuf-c's parser, which has no depth limit, trusts strings, and copies every bytes field.
 *
 * The input is first walked along the descriptors and checked. If it has large bytes fields, such as weights, the
 * parser is given a copy with a stub in place of each, and the stubs then become pointers into the input. */
#include "format/proto/message.h"

#include "base/checked.h"
#include "base/utf8.h"
#include "format/proto/wire.h"

/* Every bytes field of at least this size becomes a stub of exactly this size, which is how stubs are recognised. */
enum { STUB_SIZE = 128 };

/* The parser may allocate this much, plus so much for each byte of input. */
enum { BASE_BUDGET = 128 << 20, BUDGET_PER_BYTE = 16 };

/* The schema of a length-prefixed field. NULL for other wire types and for unknown fields. */
static const ProtobufCFieldDescriptor *describe(const ProtobufCMessageDescriptor *type, const tfc_wire_field *field) {
    return field->type == TFC_WIRE_BYTES ? protobuf_c_message_descriptor_get_field(type, field->number) : NULL;
}

const char tfc_malformed_message[] = "the bytes are cut short, or are not a binary protobuf";
const char tfc_deep_message[] = "messages are nested more than 100 deep";
const char tfc_bad_text_message[] = "a string is not UTF-8, or holds a NUL";

/* Returns what is wrong with a message, or NULL. */
static const char *check(const ProtobufCMessageDescriptor *type, tfc_bytes in, int depth, bool *needs_stubs) {
    if (depth > TFC_MAX_MESSAGE_DEPTH)
        return tfc_deep_message;
    while (in.size > 0) {
        tfc_wire_field field;
        if (!tfc_wire_next(&in, &field))
            return tfc_malformed_message;
        const ProtobufCFieldDescriptor *schema = describe(type, &field);
        if (!schema)
            continue;
        if (schema->type == PROTOBUF_C_TYPE_MESSAGE) {
            const char *fault = check(schema->descriptor, field.payload, depth + 1, needs_stubs);
            if (fault)
                return fault;
        } else if (schema->type == PROTOBUF_C_TYPE_STRING && !tfc_is_c_text(field.payload)) {
            return tfc_bad_text_message;
        } else if (schema->type == PROTOBUF_C_TYPE_BYTES && field.payload.size >= STUB_SIZE) {
            *needs_stubs = true;
        }
    }
    return NULL;
}

/* `in` has passed the check. */
static void copy_with_stubs(const ProtobufCMessageDescriptor *type, tfc_bytes in, tfc_text *out) {
    tfc_wire_field field;
    for (const char *start = in.data; tfc_wire_next(&in, &field); start = in.data) {
        const ProtobufCFieldDescriptor *schema = field.payload.size >= STUB_SIZE ? describe(type, &field) : NULL;
        if (schema && schema->type == PROTOBUF_C_TYPE_MESSAGE) {
            size_t mark = tfc_wire_open(out, field.number);
            copy_with_stubs(schema->descriptor, field.payload, out);
            tfc_wire_close(out, mark);
        } else if (schema && schema->type == PROTOBUF_C_TYPE_BYTES) {
            size_t mark = tfc_wire_open(out, field.number);
            tfc_text_append(out, &field.payload, sizeof field.payload);
            tfc_text_append(out, field.payload.data, STUB_SIZE - sizeof field.payload);
            tfc_wire_close(out, mark);
        } else {
            tfc_text_append(out, start, (size_t)(in.data - start));
        }
    }
}

/* Where a field's values are, and how many it has. */
static size_t find_values(ProtobufCMessage *message, const ProtobufCFieldDescriptor *schema, void **values) {
    char *base = (char *)message;
    *values = base + schema->offset;
    if (schema->label == PROTOBUF_C_LABEL_REPEATED) {
        *values = *(void **)*values;
        return *(size_t *)(base + schema->quantifier_offset);
    }
    return !(schema->flags & PROTOBUF_C_FIELD_FLAG_ONEOF) ||
           *(uint32_t *)(base + schema->quantifier_offset) == schema->id;
}

static void resolve_stubs(ProtobufCMessage *message) {
    for (unsigned f = 0; message && f < message->descriptor->n_fields; f++) {
        const ProtobufCFieldDescriptor *schema = &message->descriptor->fields[f];
        if (schema->type != PROTOBUF_C_TYPE_MESSAGE && schema->type != PROTOBUF_C_TYPE_BYTES)
            continue;
        void *values;
        size_t count = find_values(message, schema, &values);
        for (size_t i = 0; i < count; i++) {
            if (schema->type == PROTOBUF_C_TYPE_MESSAGE) {
                resolve_stubs(((ProtobufCMessage **)values)[i]);
                continue;
            }
            ProtobufCBinaryData *field = (ProtobufCBinaryData *)values + i;
            if (field->len == STUB_SIZE) {
                tfc_bytes original;
                memcpy(&original, field->data, sizeof original);
                *field = tfc_field_of_bytes(original);
            }
        }
    }
}

typedef struct parse_memory {
    tfc_region *region;
    uint64_t budget;
    bool over_budget, exhausted;
} parse_memory;

static void *allocate(void *context, size_t size) {
    parse_memory *memory = context;
    if (!tfc_checked_sub(memory->budget, size, &memory->budget)) {
        memory->over_budget = true;
        return NULL;
    }
    void *block = tfc_region_alloc(memory->region, 1, size);
    memory->exhausted |= !block;
    return block;
}

static void leave_to_region(void *context, void *block) {
    (void)context;
    (void)block;
}

static TF_Code refuse(const ProtobufCMessageDescriptor *type, const char *fault, TF_Status *status) {
    return tfc_fail(status, TF_INVALID_ARGUMENT, "Invalid %s: %s", type->short_name, fault);
}

static TF_Code parse(const ProtobufCMessageDescriptor *type, tfc_bytes bytes, tfc_region *region,
                     ProtobufCMessage **message, TF_Status *status) {
    parse_memory memory = {region, BASE_BUDGET + (uint64_t)BUDGET_PER_BYTE * bytes.size};
    ProtobufCAllocator allocator = {allocate, leave_to_region, &memory};
    *message = protobuf_c_message_unpack(type, &allocator, bytes.size, (const uint8_t *)bytes.data);
    if (memory.exhausted)
        return tfc_out_of_memory(status);
    if (memory.over_budget)
        return refuse(type, "parsing it takes more than 128 MiB plus 16 times its size", status);
    return *message ? TF_OK : refuse(type, "a field does not have the type that the format gives it", status);
}

TF_Code tfc_check_message_size(const char *type, tfc_bytes bytes, TF_Status *status) {
    if (bytes.size > TFC_MAX_MESSAGE_SIZE)
        return tfc_fail(status, TF_INVALID_ARGUMENT, "Invalid %s: it exceeds protobuf's limit of 2 GiB", type);
    return TF_OK;
}

TF_Code tfc_unpack(const ProtobufCMessageDescriptor *type, tfc_bytes bytes, tfc_region *region, void *message,
                   TF_Status *status) {
    TFC_TRY(tfc_check_message_size(type->short_name, bytes, status));
    bool needs_stubs = false;
    const char *fault = check(type, bytes, 0, &needs_stubs);
    if (fault)
        return refuse(type, fault, status);

    ProtobufCMessage *parsed = NULL;
    if (needs_stubs) {
        tfc_text slim = {0};
        copy_with_stubs(type, bytes, &slim);
        TF_Code code =
            slim.failed ? tfc_out_of_memory(status) : parse(type, tfc_text_bytes(&slim), region, &parsed, status);
        tfc_text_free(&slim);
        TFC_TRY(code);
        resolve_stubs(parsed);
    } else {
        TFC_TRY(parse(type, bytes, region, &parsed, status));
    }
    memcpy(message, &parsed, sizeof(void *));
    return TF_OK;
}

typedef struct text_sink {
    ProtobufCBuffer base;
    tfc_text *text;
} text_sink;

static void append_to_text(ProtobufCBuffer *buffer, size_t size, const uint8_t *data) {
    tfc_text_append(((text_sink *)buffer)->text, data, size);
}

TF_Code tfc_pack(const void *message, tfc_text *out, TF_Status *status) {
    const ProtobufCMessage *base = message;
    if (protobuf_c_message_get_packed_size(base) > TFC_MAX_MESSAGE_SIZE)
        return tfc_fail(status, TF_INVALID_ARGUMENT, "The %s would exceed protobuf's limit of 2 GiB",
                        base->descriptor->short_name);
    text_sink sink = {{append_to_text}, out};
    protobuf_c_message_pack_to_buffer(base, &sink.base);
    return out->failed ? tfc_out_of_memory(status) : TF_OK;
}
