/* Writes statements that fit an op's signature, with odd shapes, attributes and values. */
#include <inttypes.h>
#include <math.h>

#include "dice.h"
#include "ir/signatures.h"
#include "op/op.h"
#include "op/registry.h"
#include "op_program.h"
#include "support/must.h"

enum { MOST_ATTRIBUTES = 32 };

static const char *const odd_floats[] = {"0.0",  "-0.0",  "1.0",  "-1.0",  "0.5",   "2.0",    "0.999", "255.5",
                                         "1e-8", "1e-40", "7e4",  "3e9",   "-3e9",  "1e19",   "3e38",  "-3e38",
                                         "nan",  "inf",   "-inf", "1e300", "-40.0", "1e-310", "nan",   "1000.0"};
static const char *const odd_strings[] = {"", "a", "b", " ", "0", "-1", "a b", "%s", "\\xff", "\\x00", "\\xe2\\x82"};

const tfc_op_def *signature_of(const char *op) {
    static tfc_region region;
    static const tfc_op_def **all;
    static size_t count;
    TF_Status status = {0};
    if (!all && tfc_signature_load_all(&region, &all, &count, &status) != TF_OK)
        die("cannot load the signatures");
    for (size_t low = 0, high = count; low < high;) {
        const size_t middle = (low + high) / 2;
        const int order = strcmp(op, all[middle]->name);
        if (order == 0)
            return all[middle];
        *(order < 0 ? &high : &low) = middle + (order > 0);
    }
    return NULL;
}

static bool is_named(const char *name, const char *wanted) {
    return name && strcmp(name, wanted) == 0;
}

bool follows_from_inputs(const tfc_op_def *op, const char *attribute) {
    for (const tfc_arg_def *in = op->inputs; in && in < op->inputs + op->input_count; in++)
        if (is_named(in->type_attr, attribute) || is_named(in->number_attr, attribute) ||
            is_named(in->type_list_attr, attribute))
            return true;
    return false;
}

const element_type *odd_type(dice *d) {
    static const char *const names[] = {"f32", "f32", "f32", "i32", "i32",  "i64",  "i64",  "f16", "bf16",
                                        "f64", "c64", "i8",  "i16", "u8",   "u16",  "u32",  "u64", "c128",
                                        "str", "str", "qi8", "qu8", "bool", "qi16", "qu16", "qi32"};
    return type_named(PICK(d, names));
}

int64_t odd_dimension(dice *d) {
    static const int64_t sizes[] = {0, 0, 0, 1, 1, 1, 2, 2, 2, 3, 3, 4, 4, 5, 7, 8, 9, 16, 17, 33, 65, 257};
    return PICK(d, sizes);
}

/* Any of the context's tensors, or NULL. */
static const term *some_tensor(const inventor *v) {
    const term *t = v->context;
    while (t->kind == TERM_GROUP && t->count)
        t = &t->items[roll(v->d, t->count)];
    return t->kind == TERM_TENSOR ? t : NULL;
}

static const element_type *choose_type(const inventor *v, const tfc_attr_def *attribute) {
    const tfc_attr_value *allowed = attribute->allowed;
    const term *model = some_tensor(v);
    for (int i = 0; allowed && model && i < allowed->count; i++)
        if (allowed->types[i] == model->type->dtype)
            return model->type;
    if (allowed)
        return type_of(allowed->types[roll(v->d, (size_t)allowed->count)]);
    if (one_in(v->d, 16))
        return type_of(one_in(v->d, 2) ? TF_VARIANT : TF_RESOURCE);
    return model ? model->type : odd_type(v->d);
}

void invent_element(const inventor *v, const element_type *type, long double near) {
    if (type->class == CLASS_STRING)
        fprintf(v->out, "\"%s\"", PICK(v->d, odd_strings));
    else if (type->rtol != 0)
        fputs(PICK(v->d, odd_floats), v->out);
    else
        fprintf(v->out, "%" PRId64, odd_integer(v->d, fabsl(near) < 0x1p63L ? (int64_t)near : 0));
}

static test_shape odd_shape(const inventor *v) {
    static const int ranks[] = {0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 3, 4, 4, 5, 9};
    const term *model = some_tensor(v);
    if (model)
        return model->shape;
    test_shape shape = {PICK(v->d, ranks)};
    for (int i = 0; i < shape.rank; i++)
        shape.dims[i] = shape.rank < 3 ? odd_dimension(v->d) : (int64_t)roll(v->d, 4);
    return shape;
}

/* Only another statement can give a handle or a reference. */
static void invent_name(const inventor *v) {
    const size_t count = v->context->count, first = roll(v->d, count + 1);
    for (size_t i = 0; i < count; i++) {
        const char *name = v->context->items[(first + i) % count].items[0].key;
        if (name) {
            fputs(name, v->out);
            return;
        }
    }
    fputs("f32[]", v->out);
}

void invent_tensor(const inventor *v, const element_type *type) {
    if (type->class == CLASS_HANDLE) {
        invent_name(v);
        return;
    }
    const test_shape shape = odd_shape(v);
    fputs(type->name, v->out);
    print_dims(v->out, &shape, "[]");
    if (one_in(v->d, 2)) {
        fputs("{0~2}", v->out);
    } else if (one_in(v->d, 2)) {
        fputc('{', v->out);
        invent_element(v, type, 1);
        fputc('}', v->out);
    }
}

static void invent_attribute_item(const inventor *v, const tfc_attr_def *attribute) {
    static const char *const functions[] = {"@same", "@grow", "@small", "@step"};
    const tfc_attr_value *allowed = attribute->allowed;
    test_shape shape = odd_shape(v);
    switch (attribute->type) {
    case TF_ATTR_STRING:
        fprintf(v->out, "\"%s\"",
                allowed ? allowed->strings[roll(v->d, (size_t)allowed->count)].data : PICK(v->d, odd_strings));
        break;
    case TF_ATTR_INT:
        fprintf(v->out, "%" PRId64, one_in(v->d, 2) ? 1 : odd_integer(v->d, 1));
        break;
    case TF_ATTR_FLOAT:
        fputs(PICK(v->d, odd_floats), v->out);
        break;
    case TF_ATTR_BOOL:
        fputs(one_in(v->d, 2) ? "true" : "false", v->out);
        break;
    case TF_ATTR_TYPE:
        fputs(choose_type(v, attribute)->name, v->out);
        break;
    case TF_ATTR_SHAPE:
        shape.rank = one_in(v->d, 4) ? -1 : shape.rank;
        print_shape(v->out, &shape);
        break;
    case TF_ATTR_TENSOR:
        invent_tensor(v, odd_type(v->d));
        break;
    default:
        fputs(PICK(v->d, functions), v->out);
    }
}

void invent_attribute(const inventor *v, const tfc_attr_def *attribute) {
    fprintf(v->out, " %s=", attribute->name);
    if (!attribute->is_list) {
        invent_attribute_item(v, attribute);
        return;
    }
    const tfc_attr_value *usual = attribute->default_value;
    int64_t count = usual && usual->count ? usual->count : attribute->minimum;
    count += count <= 1 && one_in(v->d, 2) ? (int64_t)roll(v->d, 5) : 0;
    fputc('[', v->out);
    for (int64_t i = 0; i < count; i++) {
        fputs(i ? "," : "", v->out);
        invent_attribute_item(v, attribute);
    }
    fputc(']', v->out);
}

/* What has been chosen for the attributes that follow from the inputs, in the signature's order. */
typedef struct {
    const element_type *types[MOST_ATTRIBUTES];
    int64_t length;
} choices;

static void invent_input(const inventor *v, const tfc_op_def *op, const tfc_arg_def *input, const choices *chosen) {
    const char *typed_by = input->type_attr ? input->type_attr : input->type_list_attr;
    const tfc_attr_def *attribute = typed_by ? tfc_op_def_attr(op, typed_by) : NULL;
    const element_type *type = attribute ? chosen->types[attribute - op->attrs] : type_of(input->type);
    const bool is_list = tfc_arg_is_list(input);
    fputs(is_list ? " (" : "", v->out);
    for (int64_t i = 0; i < (is_list ? chosen->length : 1); i++) {
        fputc(' ', v->out);
        invent_tensor(v, input->is_ref ? type_of(TF_RESOURCE) : type);
    }
    fputs(is_list ? ")" : "", v->out);
}

void invent_statement(const inventor *v, const tfc_op_def *op) {
    if (op->attr_count > MOST_ATTRIBUTES)
        die("%s has more attributes than the op target can hold", op->name);
    choices chosen = {.length = (int64_t)(one_in(v->d, 2) ? 1 : roll(v->d, 4))};
    fputs(op->name, v->out);
    for (int i = 0; i < op->attr_count; i++) {
        const tfc_attr_def *attribute = &op->attrs[i];
        if (attribute->type == TF_ATTR_TYPE)
            chosen.types[i] = choose_type(v, attribute);
        if (!follows_from_inputs(op, attribute->name) && (!attribute->default_value || one_in(v->d, 4)))
            invent_attribute(v, attribute);
    }
    for (int i = 0; i < op->input_count; i++)
        invent_input(v, op, &op->inputs[i], &chosen);
}
