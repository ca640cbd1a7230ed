/* The target for descriptors that come with a model, and for the messages that they describe. An input has the
 * FileDescriptorSet as field 1, and then messages of its type "M": binary ones as field 2, and text as field 3. */
#include "format/proto/schema.h"
#include "wire_mutate.h"

enum { DESCRIPTORS = 1, BINARY, TEXT };

static void normalize_twice(const tfc_message_type *type, const tfc_wire_field *message, TF_Status *status) {
    tfc_text once = {0}, twice = {0};
    if (tfc_normalize_message(type, message->payload, message->number == TEXT, &once, status) == TF_OK &&
        tfc_normalize_message(type, tfc_text_bytes(&once), false, &twice, status) != TF_RESOURCE_EXHAUSTED &&
        !tfc_bytes_equal(tfc_text_bytes(&once), tfc_text_bytes(&twice)))
        finding("a message changes when it is normalised again: %s", TF_Message(status));
    tfc_text_free(&once);
    tfc_text_free(&twice);
}

static void run_descriptors(tfc_bytes input) {
    TF_Status *status = TF_NewStatus();
    tfc_region region = {0};
    const tfc_message_type *type;
    tfc_wire_field part;
    if (tfc_wire_next(&input, &part) && tfc_describe_message(part.payload, "M", &region, &type, status) == TF_OK) {
        tfc_message_field field;
        for (char name[] = "a"; name[0] <= 'g'; name[0]++)
            if (tfc_find_message_field(type, name, &region, &field, status) == TF_OK && field.number == 0)
                finding("a field has no number");
        while (tfc_wire_next(&input, &part))
            normalize_twice(type, &part, status);
    }
    tfc_region_free(&region);
    TF_DeleteStatus(status);
}

typedef struct seed_field {
    const char *name, *type_name, *default_value;
    int label, type;
    bool is_in_oneof;
} seed_field;

static void put_field(const seed_field *field, uint32_t number, tfc_text *out) {
    enum { FIELD = 2, NAME = 1, NUMBER = 3, LABEL, TYPE, TYPE_NAME, DEFAULT, ONEOF = 9 };
    const size_t mark = tfc_wire_open(out, FIELD);
    tfc_wire_put_bytes(out, NAME, tfc_bytes_of(field->name));
    tfc_wire_set_varint(out, NUMBER, number);
    tfc_wire_set_varint(out, LABEL, (uint64_t)field->label);
    tfc_wire_set_varint(out, TYPE, (uint64_t)field->type);
    tfc_wire_set_bytes(out, TYPE_NAME, tfc_bytes_of(field->type_name));
    tfc_wire_set_bytes(out, DEFAULT, tfc_bytes_of(field->default_value));
    tfc_wire_set_varint(out, ONEOF, field->is_in_oneof);
    tfc_wire_close_exactly(out, mark);
}

static void offer_seed(const char *syntax, input_sink sink) {
    enum { FILES = 1, MESSAGE = 4, ENUM = 5, SYNTAX = 12, NAME = 1 };
    static const seed_field fields[] = {
        {"a", "", "-3", 1, 17},  {"b", "", "", 3, 2},   {"c", "M", "", 1, 11, true}, {"d", ".E", "", 1, 14, true},
        {"e", "", "\\1", 1, 12}, {"f", "M", "", 3, 10}, {"g", "", "", 3, 3},
    };
    tfc_text input = {0};
    const size_t set = tfc_wire_open(&input, DESCRIPTORS), file = tfc_wire_open(&input, FILES);
    const size_t message = tfc_wire_open(&input, MESSAGE);
    tfc_wire_put_bytes(&input, NAME, tfc_bytes_of("M"));
    for (uint32_t i = 0; i < TFC_COUNT_OF(fields); i++)
        put_field(&fields[i], i + 1, &input);
    tfc_wire_close_exactly(&input, message);
    tfc_wire_put_bytes(&input, ENUM, tfc_bytes_of("\n\1E\x12\5\n\1V\x10\1"));
    tfc_wire_put_bytes(&input, SYNTAX, tfc_bytes_of(syntax));
    tfc_wire_close_exactly(&input, file);
    tfc_wire_close_exactly(&input, set);
    tfc_wire_put_bytes(&input, BINARY,
                       tfc_bytes_of("\x20\1\x1a\2\x08\1\x1a\2\x38\2\x33\x08\1\x34\x3a\2\1\2\x12\4abcd\x50\1"));
    tfc_wire_put_bytes(&input, TEXT, tfc_bytes_of("a: -1 b: [1.5, inf] c { d: V e: 'x' } g: 0x10"));
    offer(sink, tfc_text_bytes(&input));
    tfc_text_free(&input);
}

static void seed_descriptors(input_sink sink) {
    offer_seed("proto2", sink);
    offer_seed("proto3", sink);
    offer_seed("editions", sink);
}

const fuzz_target descriptors_target = {"descriptors", run_descriptors, seed_descriptors, mutate_wire};
