/* Failures, nodes and constants. */
#include <inttypes.h>
#include <stdio.h>

#include "ops/xla/lower/operations.h"
#include "tensor/weight.h"

/* Longer strings and tensors are described by two hashes. */
enum { LONGEST_DESCRIBED = 256 };

/* The builder belongs to the caller, since longjmp may lose changes to the variables of this function. */
static void build_or_fail(xla_builder *b, void (*build)(xla_builder *, void *), void *context) {
    if (setjmp(b->exit) != 0)
        return;
    b->zero = tfc_xla_int(b, 0);
    b->one = tfc_xla_int(b, 1);
    build(b, context);
}

TF_Code tfc_xla_build(tfc_library *library, const char *name, void (*build)(xla_builder *, void *), void *context,
                      TF_Status *status) {
    TF_Status own = {0};
    xla_builder b = {library, name, &own};
    build_or_fail(&b, build, context);
    const TF_Code code = own.code;
    if (code != TF_OK)
        tfc_status_set(status, code, "%s%s%s", b.operation ? b.operation : "", b.operation ? ": " : "",
                       tfc_status_message(&own));
    tfc_status_clear(&own);
    tfc_release_tensors(b.held, XLA_HELD_COUNT);
    tfc_vector_free(&b.nodes);
    tfc_map_free(&b.known);
    tfc_text_free(&b.key);
    tfc_region_free(&b.region);
    return code;
}

TF_Code tfc_xla_define(tfc_library *library, tfc_text *description, void (*build)(xla_builder *, void *), void *context,
                       tfc_function_name *name, TF_Status *status) {
    const tfc_bytes bytes = tfc_text_bytes(description);
    const bool is_described = !description->failed;
    snprintf(name->text, sizeof name->text, "_xla_%016" PRIx64 "%016" PRIx64 "_", tfc_hash(bytes.data, bytes.size, 1),
             tfc_hash(bytes.data, bytes.size, 2));
    tfc_text_free(description);
    if (!is_described)
        return tfc_out_of_memory(status);
    return tfc_library_has_function(library, name->text) ? TF_OK
                                                         : tfc_xla_build(library, name->text, build, context, status);
}

void tfc_xla_fail(xla_builder *b, TF_Code code, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    b->key.size = 0;
    tfc_text_vprintf(&b->key, format, arguments);
    va_end(arguments);
    if (b->key.failed)
        tfc_status_set_out_of_memory(b->status);
    else
        tfc_status_set(b->status, code, "%s", b->key.data);
    longjmp(b->exit, 1);
}

void tfc_xla_check(xla_builder *b, TF_Code code) {
    if (code != TF_OK)
        longjmp(b->exit, 1);
}

void tfc_xla_refuse(xla_builder *b, const char *why) {
    tfc_xla_fail(b, TF_INVALID_ARGUMENT, "%s", why);
}

void tfc_xla_run_out_of_memory(xla_builder *b) {
    tfc_status_set_out_of_memory(b->status);
    longjmp(b->exit, 1);
}

void tfc_xla_spend(xla_builder *b, size_t bytes) {
    if (!tfc_checked_add(b->spent_bytes, TFC_MAX(bytes, sizeof(max_align_t)), &b->spent_bytes) ||
        b->spent_bytes > TFC_XLA_MAX_BYTES)
        tfc_xla_fail(b, TF_RESOURCE_EXHAUSTED, "with its calls inlined, the module is above the limit of %d MiB",
                     TFC_XLA_MAX_BYTES >> 20);
}

void *tfc_xla_alloc(xla_builder *b, size_t count, size_t size) {
    size_t bytes;
    tfc_xla_spend(b, tfc_checked_mul(count, size, &bytes) ? bytes : SIZE_MAX);
    void *memory = tfc_region_alloc(&b->region, count, size);
    if (!memory)
        tfc_xla_run_out_of_memory(b);
    return memory;
}

void *tfc_xla_copy(xla_builder *b, const void *data, size_t size) {
    void *copy = tfc_xla_alloc(b, size + 1, 1);
    tfc_copy(copy, data, size);
    return copy;
}

const char *tfc_xla_printf(xla_builder *b, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    b->key.size = 0;
    tfc_text_vprintf(&b->key, format, arguments);
    va_end(arguments);
    tfc_xla_require_memory(b, !b->key.failed);
    return tfc_xla_copy(b, b->key.data, b->key.size);
}

static void describe_bytes(tfc_text *text, const void *data, size_t size) {
    tfc_text_append(text, &size, sizeof size);
    if (size <= LONGEST_DESCRIBED)
        tfc_text_append(text, data, size);
    else
        tfc_text_append(text, (uint64_t[]){tfc_hash(data, size, 1), tfc_hash(data, size, 2)}, 2 * sizeof(uint64_t));
}

static void describe_shape(tfc_text *text, tfc_shape shape) {
    tfc_text_append(text, &shape.rank, sizeof shape.rank);
    tfc_text_append(text, shape.dims, (size_t)TFC_MAX(shape.rank, 0) * sizeof *shape.dims);
}

static void describe_item(tfc_text *text, const tfc_attr_value *value, int i) {
    if (value->type == TF_ATTR_STRING || value->type == TF_ATTR_PLACEHOLDER) {
        describe_bytes(text, value->strings[i].data, value->strings[i].size);
    } else if (value->type == TF_ATTR_SHAPE) {
        describe_shape(text, value->shapes[i]);
    } else if (value->type == TF_ATTR_FUNC) {
        describe_bytes(text, value->funcs[i].name, strlen(value->funcs[i].name));
        tfc_xla_describe(text, value->funcs[i].attrs);
    } else if (value->type == TF_ATTR_TENSOR && !value->tensors[i]->data) {
        tfc_text_append(text, &(uint64_t){tfc_weight_serial(value->tensors[i])}, sizeof(uint64_t));
    } else if (value->type == TF_ATTR_TENSOR) {
        const tfc_tensor *tensor = value->tensors[i];
        tfc_text_append(text, &tensor->dtype, sizeof tensor->dtype);
        describe_shape(text, tensor->shape);
        for (size_t j = 0; tensor->dtype == TF_STRING && j < tensor->count; j++) {
            const tfc_bytes string = tfc_string_bytes(tfc_tensor_at(tensor, j));
            describe_bytes(text, string.data, string.size);
        }
        if (tensor->dtype != TF_STRING)
            describe_bytes(text, tensor->data, tfc_tensor_bytes(tensor));
    } else {
        const size_t size = tfc_attr_item_size(value->type);
        tfc_text_append(text, (const char *)value->items + (size_t)i * size, size);
    }
}

void tfc_xla_describe(tfc_text *text, tfc_attrs attrs) {
    for (const tfc_attr *attr = attrs.items; attrs.count-- > 0; attr++) {
        describe_bytes(text, attr->name, strlen(attr->name));
        tfc_text_append(text, &attr->value.count, sizeof attr->value.count);
        for (int i = 0; i < attr->value.count; i++)
            describe_item(text, &attr->value, i);
    }
}

static xla_list expand_all(xla_builder *b, xla_list values) {
    const xla_list expanded = tfc_xla_list(b, values.count, NULL);
    for (int i = 0; i < values.count; i++)
        expanded.items[i] = tfc_xla_expand(b, values.items[i]);
    return expanded;
}

xla_node *tfc_xla_node(xla_builder *b, const char *type, tfc_attrs attrs, xla_list inputs, int output_count) {
    xla_node *node = tfc_xla_alloc(b, 1, sizeof *node);
    tfc_xla_spend(b, (size_t)attrs.count * 2 * sizeof(tfc_attr));
    node->type = type;
    node->inputs = expand_all(b, inputs);
    node->outputs = tfc_xla_list(b, output_count, NULL);
    node->scope = b->scope;
    node->id = b->nodes.count;
    tfc_xla_check(b, tfc_attrs_copy(&b->region, attrs, &node->attrs, b->status));
    tfc_xla_require_memory(b, tfc_vector_push(&b->nodes, node));
    return node;
}

static xla_value measure(xla_builder *b, xla_value x, int axis) {
    const xla_list one_for_each_axis = XLA_LIST(tfc_xla_int(b, x->shape.count));
    return tfc_xla_element(b, tfc_xla_emit(b, "Shape", XLA_NO_ATTRS, XLA_LIST(x), TF_INT32, one_for_each_axis), axis);
}

xla_value tfc_xla_output(xla_builder *b, xla_node *node, int index, TF_DataType dtype, xla_list shape) {
    tfc_xla_require(b, shape.count <= TFC_XLA_MAX_RANK, "a tensor has too many axes");
    xla_value x = node->outputs.items[index] = tfc_xla_alloc(b, 1, sizeof *x);
    *x = (struct xla_tensor){dtype, tfc_xla_join(b, shape, XLA_SCALAR), node, index};
    for (int axis = 0; axis < shape.count; axis++)
        if (!shape.items[axis])
            x->shape.items[axis] = measure(b, x, axis);
    return x;
}

xla_value tfc_xla_emit(xla_builder *b, const char *type, tfc_attrs attrs, xla_list inputs, TF_DataType dtype,
                       xla_list shape) {
    inputs = expand_all(b, inputs);
    b->key.size = 0;
    describe_bytes(&b->key, type, strlen(type));
    tfc_text_append(&b->key, inputs.items, (size_t)inputs.count * sizeof(void *));
    tfc_xla_describe(&b->key, attrs);
    tfc_xla_require_memory(b, !b->key.failed);
    xla_node *node = tfc_map_get(&b->known, tfc_text_bytes(&b->key));
    if (node && (!node->scope || node->scope->is_open))
        return node->outputs.items[0];
    const tfc_bytes key = {tfc_xla_copy(b, b->key.data, b->key.size), b->key.size};
    node = tfc_xla_node(b, type, attrs, inputs, 1);
    tfc_xla_require_memory(b, tfc_map_put(&b->known, key, node));
    return tfc_xla_output(b, node, 0, dtype, shape);
}

xla_value tfc_xla_op(xla_builder *b, const char *type, xla_list inputs, xla_list shape) {
    return tfc_xla_emit(b, type, XLA_NO_ATTRS, inputs, inputs.items[0]->dtype, shape);
}

void tfc_xla_mark_effect(xla_builder *b, xla_node *node) {
    node->earlier_effect = b->scope->last_effect;
    b->scope->last_effect = node;
}

xla_value tfc_xla_parameter(xla_builder *b, TF_DataType dtype, xla_list shape) {
    return tfc_xla_output(b, tfc_xla_node(b, NULL, XLA_NO_ATTRS, XLA_SCALAR, 1), 0, dtype, shape);
}

/* A tensor's dimensions are scalars, so two are held at a time. */
static tfc_tensor *hold(xla_builder *b, tfc_tensor *tensor) {
    tfc_tensor **place = &b->held[tensor->shape.rank > 0];
    tfc_tensor_release(*place);
    return *place = tensor;
}

xla_value tfc_xla_constant(xla_builder *b, tfc_tensor *tensor) {
    const xla_list shape = tfc_xla_shape_from(b, hold(b, tensor)->shape);
    const tfc_attrs attrs = TFC_ATTRS(TFC_TYPE_ATTR("dtype", tensor->dtype), TFC_TENSOR_ATTR("value", tensor));
    xla_value x = tfc_xla_emit(b, "Const", attrs, XLA_SCALAR, tensor->dtype, shape);
    x->node->scope = NULL;
    x->constant = tfc_attr_tensor(x->node->attrs, "value");
    return x;
}

static xla_value scalar(xla_builder *b, TF_DataType dtype, TF_DataType given_dtype, const void *given) {
    tfc_tensor *tensor;
    tfc_xla_check(b, tfc_tensor_new(dtype, TFC_SCALAR, &tensor, b->status));
    if (!tfc_convert(1, given_dtype, given, dtype, tensor->data)) {
        hold(b, tensor);
        tfc_xla_fail(b, TF_UNIMPLEMENTED, "the type %s is not supported here", tfc_dtype_name(dtype));
    }
    return tfc_xla_constant(b, tensor);
}

xla_value tfc_xla_number(xla_builder *b, TF_DataType dtype, double value) {
    return scalar(b, dtype, TF_DOUBLE, &value);
}

xla_value tfc_xla_integer(xla_builder *b, TF_DataType dtype, int64_t value) {
    return scalar(b, dtype, TF_INT64, &value);
}

xla_value tfc_xla_int(xla_builder *b, int64_t value) {
    tfc_xla_require(b, value == (int32_t)value, "a size or an index does not fit in 32 bits");
    if (value < 0 || value >= XLA_SMALL_INT_COUNT)
        return tfc_xla_integer(b, TF_INT32, value);
    if (!b->small_ints[value])
        b->small_ints[value] = tfc_xla_integer(b, TF_INT32, value);
    return b->small_ints[value];
}

bool tfc_xla_is(xla_value x, const char *type) {
    return x->node && x->node->type && strcmp(x->node->type, type) == 0;
}

bool tfc_xla_is_number(xla_value x, double *value) {
    const tfc_tensor *constant = tfc_xla_compact(x)->constant;
    if (!constant || constant->count != 1 || !tfc_dtype_is(x->dtype, TFC_REALS | TFC_HALVES | TFC_BOOLS))
        return false;
    *value = constant->dtype == TF_INT32 ? *(const int32_t *)constant->data : tfc_tensor_real(constant, 0);
    return !tfc_dtype_is(x->dtype, TFC_INTEGERS) || (*value > -0x1p53 && *value < 0x1p53);
}

bool tfc_xla_equals(xla_value x, double value) {
    double known;
    return tfc_xla_is_number(x, &known) && known == value;
}
