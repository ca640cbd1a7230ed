/* Matching words to ports, and making tensors of the ports' types. */
#include "values.h"

#include <stdlib.h>
#include <string.h>

#include "literal.h"
#include "npy.h"
#include "os.h"
#include "print.h"
#include "tensors.h"

static _Noreturn void refuse_word(const tfc_signature *signature, const char *word) {
    note("'%s' does not start with an input's key and '='. The signature has %d inputs", word, signature->input_count);
    for (int i = 0; i < signature->input_count; i++) {
        char *type = describe_port(&signature->inputs[i]);
        note("  %s  %s", signature->inputs[i].key, type);
        free(type);
    }
    fail(EXIT_USAGE, "try tfc --help");
}

/* Splits KEY=REST, and returns the rest. The caller frees port->key. */
static const char *take_key(tfc_model *model, const tfc_signature *signature, const char *word, tfc_port *port) {
    const char *equals = strchr(word, '=');
    char *key = format_text("%.*s", (int)(equals ? equals - word : 0), word);
    *port = tfc_model_input(model, signature->key, key, status);
    bool found = equals && TF_GetCode(status) == TF_OK;
    if (!found && (signature->input_count != 1 || (equals && signature->inputs[0].dtype != TF_STRING)))
        refuse_word(signature, word);
    if (!found)
        *port = signature->inputs[0];
    port->key = format_text("%s", port->key);
    free(key);
    return found ? equals + 1 : word;
}

/* With 1 for each dimension that is unknown. */
static void smallest_shape(const tfc_port *port, layout *shape) {
    shape->port = (tfc_port){.rank = port->rank < 0 ? 0 : port->rank, .dims = shape->dims};
    for (int i = 0; i < port->rank; i++)
        shape->dims[i] = port->dims[i] < 0 ? 1 : port->dims[i];
}

/* Either may be meant, since some models take a file's name. */
static void warn_about_file_name(const tfc_port *port, const char *word) {
    if (is_regular_file(word))
        note("%s is given the text '%s'. For that file's contents, write @%s", port->key, word, word);
}

static TF_Tensor *single_string(const tfc_port *port, const char *word) {
    size_t size = strlen(word);
    if (*word != '@')
        warn_about_file_name(port, word);
    char *contents = *word == '@' ? read_whole_file(word + 1, &size) : NULL;
    layout shape = {{.rank = port->rank < 0 ? 0 : port->rank}};
    for (int i = 0; i < shape.port.rank; i++)
        shape.dims[i] = 1;
    const char *string = contents ? contents : word;
    TF_Tensor *tensor = tfc_string_tensor(shape.dims, shape.port.rank, &string, &size, status);
    check_status();
    free(contents);
    return tensor;
}

static bool have_same_values(TF_Tensor *a, TF_Tensor *b) {
    TF_Tensor *wide_a = cast_tensor(a, TF_COMPLEX128);
    TF_Tensor *wide_b = cast_tensor(b, TF_COMPLEX128);
    const double *x = TF_TensorData(wide_a);
    const double *y = TF_TensorData(wide_b);
    bool same = true;
    for (int64_t i = 0; i < 2 * TF_TensorElementCount(a); i++)
        same = same && x[i] == y[i];
    TF_DeleteTensor(wide_a);
    TF_DeleteTensor(wide_b);
    return same;
}

/* Floats may round, but no other value may change. */
static void convert(TF_Tensor **tensor, const tfc_port *port) {
    TF_DataType given = TF_TensorType(*tensor);
    if (given == port->dtype)
        return;
    char kind = dtype_kind(port->dtype);
    if (!kind || kind == 'S' || given == TF_STRING || (dtype_kind(given) == 'c' && kind != 'c'))
        fail(EXIT_FAILURE, "%s is %s, and %s cannot be converted to that", port->key, dtype_name(port->dtype),
             dtype_name(given));
    TF_Tensor *converted = cast_tensor(*tensor, port->dtype);
    if (kind != 'f' && kind != 'c' && !have_same_values(*tensor, converted))
        fail(EXIT_FAILURE, "%s is %s, which cannot hold the values given", port->key, dtype_name(port->dtype));
    replace_tensor(tensor, converted);
}

static void warn_about_shape(const TF_Tensor *tensor, const tfc_port *port) {
    layout storage;
    const tfc_port *given = layout_of(tensor, &storage);
    bool suits = port->rank < 0 || port->rank == given->rank;
    for (int i = 0; suits && i < port->rank; i++)
        suits = port->dims[i] < 0 || port->dims[i] == given->dims[i];
    if (suits)
        return;
    char *texts[] = {describe_port(port), describe_port(given)};
    note("%s is declared as %s, but is given %s", port->key, texts[0], texts[1]);
    free(texts[0]);
    free(texts[1]);
}

static TF_Tensor *read_input(const tfc_port *port, const char *word) {
    const char *suffix = strrchr(word, '.');
    bool is_file = suffix && (strcasecmp(suffix, ".npy") == 0 || strcasecmp(suffix, ".npz") == 0);
    TF_Tensor *tensor;
    if (port->dtype == TF_STRING && (*word == '@' || (!is_file && *word != '[' && *word != '"')))
        tensor = single_string(port, word);
    else
        tensor = is_file ? read_npy(word) : parse_literal(word, port->dtype);
    TF_DataType given = TF_TensorType(tensor);
    convert(&tensor, port);
    if (is_file && given != port->dtype)
        note("%s: converted %s to %s", word, dtype_name(given), dtype_name(port->dtype));
    warn_about_shape(tensor, port);
    return tensor;
}

/* The sequence of POSIX's drand48, which not every system has. */
static double next_uniform(uint64_t *state) {
    const uint64_t period = UINT64_C(1) << 48;
    *state = (*state * 0x5deece66d + 11) % period;
    return (double)*state / (double)period;
}

/* Floats are spread over [0, 1). Integers are 1, which is a valid index and is not padding. */
static TF_Tensor *generate_input(const tfc_port *port, const layout *shape) {
    char kind = dtype_kind(port->dtype);
    if (!kind)
        fail(EXIT_FAILURE, "%s is a %s, which cannot be generated", port->key, dtype_name(port->dtype));
    if (kind == 'S' || kind == 'b')
        return new_tensor(port->dtype, shape->port.rank, shape->dims);
    TF_Tensor *tensor = new_tensor(TF_FLOAT, shape->port.rank, shape->dims);
    float *values = TF_TensorData(tensor);
    uint64_t state = 0;
    for (int64_t i = 0, count = TF_TensorElementCount(tensor); i < count; i++)
        values[i] = kind == 'i' || kind == 'u' ? 1 : (float)next_uniform(&state);
    convert(&tensor, port);
    return tensor;
}

static void parse_dims(const char *text, layout *shape) {
    shape->port.rank = 0;
    for (const char *at = text + (*text == '['); *at && strcmp(at, "]") != 0;) {
        char *end;
        long long size = strtoll(at, &end, 10);
        if (end == at || size < 0 || shape->port.rank == MAX_RANK)
            fail(EXIT_USAGE, "'%s' is not a shape such as 2,16,16", text);
        shape->dims[shape->port.rank++] = size;
        at = end + (*end == ',' || *end == 'x');
    }
}

static bool has_input(const run_values *values, const char *key) {
    for (int i = 0; i < values->input_count; i++)
        if (strcmp(values->inputs[i].key, key) == 0)
            return true;
    return false;
}

static void gather_inputs(tfc_model *model, const tfc_signature *signature, const arguments *args, bool generate,
                          run_values *values) {
    tfc_port port;
    layout shape;
    for (int i = 0; i < args->values.count; i++) {
        const char *word = take_key(model, signature, args->values.items[i], &port);
        values->inputs[values->input_count++] = (tfc_value){port.key, read_input(&port, word)};
    }
    for (int i = 0; i < args->shapes.count; i++) {
        parse_dims(take_key(model, signature, args->shapes.items[i], &port), &shape);
        values->inputs[values->input_count++] = (tfc_value){port.key, generate_input(&port, &shape)};
    }
    for (int i = 0; generate && i < signature->input_count; i++) {
        port = signature->inputs[i];
        smallest_shape(&port, &shape);
        if (!has_input(values, port.key))
            values->inputs[values->input_count++] =
                (tfc_value){format_text("%s", port.key), generate_input(&port, &shape)};
    }
}

run_values gather_values(tfc_model *model, const arguments *args, bool generate) {
    const tfc_signature *signature = chosen_signature(model, args);
    int most_inputs = args->values.count + args->shapes.count + signature->input_count;
    run_values values = {signature->key,
                         .output_count = args->fetches.count ? args->fetches.count : signature->output_count};
    values.inputs = allocate((size_t)most_inputs, sizeof(tfc_value));
    values.outputs = allocate((size_t)values.output_count, sizeof(tfc_value));
    for (int i = 0; i < values.output_count; i++)
        values.outputs[i].key =
            format_text("%s", args->fetches.count ? args->fetches.items[i] : signature->outputs[i].key);
    gather_inputs(model, signature, args, generate, &values);
    return values;
}

void run_model(tfc_model *model, run_values *values) {
    tfc_model_run(model, values->signature, values->inputs, values->input_count, values->outputs, values->output_count,
                  status);
    check_status();
}

void delete_outputs(run_values *values) {
    for (int i = 0; i < values->output_count; i++)
        replace_tensor(&values->outputs[i].tensor, NULL);
}

static void free_list(tfc_value *list, int count) {
    for (int i = 0; i < count; i++) {
        free((char *)list[i].key);
        TF_DeleteTensor(list[i].tensor);
    }
    free(list);
}

void free_values(run_values *values) {
    free_list(values->inputs, values->input_count);
    free_list(values->outputs, values->output_count);
}
