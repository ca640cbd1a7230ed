/* tfc run: one run, whose outputs are printed or saved. */
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "npy.h"
#include "os.h"
#include "print.h"
#include "tensors.h"
#include "values.h"

/* Of a larger tensor, people are shown only the ends of each axis. */
enum { MOST_SHOWN = 1000, EDGE_ITEMS = 3 };

typedef struct printer {
    TF_Tensor *tensor; /* In the widest type of its kind. */
    const tfc_port *port;
    bool json, abridged;
} printer;

/* With the fewest digits that give the same value back. JSON has only strings for the others. */
static void print_real(const printer *p, double value) {
    if (!isfinite(value)) {
        printf(p->json ? "\"%s\"" : "%s", isnan(value) ? "nan" : value < 0 ? "-inf" : "inf");
        return;
    }
    bool is_double = p->port->dtype == TF_DOUBLE || p->port->dtype == TF_COMPLEX128;
    char text[32];
    for (int digits = is_double ? 15 : 6; digits <= 17; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, value);
        if ((is_double ? strtod(text, NULL) : strtof(text, NULL)) == value)
            break;
    }
    fputs(text, stdout);
}

static void print_element(const printer *p, size_t index) {
    const void *data = TF_TensorData(p->tensor);
    size_t size;
    const char *text;
    switch (dtype_kind(p->port->dtype)) {
    case 'f':
        print_real(p, ((const double *)data)[index]);
        break;
    case 'c':
        putchar(p->json ? '[' : '(');
        print_real(p, ((const double *)data)[2 * index]);
        fputs(", ", stdout);
        print_real(p, ((const double *)data)[2 * index + 1]);
        putchar(p->json ? ']' : ')');
        break;
    case 'i':
        printf("%" PRId64, ((const int64_t *)data)[index]);
        break;
    case 'u':
        printf("%" PRIu64, ((const uint64_t *)data)[index]);
        break;
    case 'b':
        fputs(((const bool *)data)[index] ? "true" : "false", stdout);
        break;
    case 'S':
        text = tfc_get_string(p->tensor, (int64_t)index, &size);
        print_json_bytes(stdout, text, size);
        break;
    default:
        fputs("null", stdout);
    }
}

/* `index` counts the blocks of this depth. */
static void print_block(const printer *p, int depth, size_t index) {
    if (depth == p->port->rank) {
        print_element(p, index);
        return;
    }
    size_t length = (size_t)p->port->dims[depth];
    putchar('[');
    for (size_t i = 0; i < length; i++) {
        if (i > 0 && !p->json && depth + 1 < p->port->rank)
            printf(",\n%*s", depth + 1, "");
        else
            fputs(comma(i), stdout);
        if (p->abridged && i == EDGE_ITEMS && length - i > EDGE_ITEMS) {
            fputs("...", stdout);
            i = length - EDGE_ITEMS - 1;
        } else {
            print_block(p, depth + 1, index * length + i);
        }
    }
    putchar(']');
}

static void print_values(TF_Tensor *tensor, const tfc_port *port, bool json) {
    char kind = dtype_kind(port->dtype);
    TF_DataType widest = kind && kind != 'S' ? dtype_of_kind(kind, kind == 'c' ? 16 : 8) : 0;
    TF_Tensor *widened = widest ? cast_tensor(tensor, widest) : NULL;
    int64_t count = TF_TensorElementCount(tensor);
    const printer p = {widened ? widened : tensor, port, json, !json && (count > MOST_SHOWN || count == 0)};
    print_block(&p, 0, 0);
    TF_DeleteTensor(widened);
}

/* A key may hold anything, so slashes and the like become '_', and a number tells apart the names that then clash. */
static char *output_path(const char *folder, const char *key, char *const *earlier, int earlier_count) {
    char *name = format_text("%s", key);
    for (char *c = name; *c; c++)
        if (strchr("/\\:", *c) || (unsigned char)*c < ' ')
            *c = '_';
    char *path = format_text("%s/%s.npy", folder, name);
    for (int i = 0, copies = 1; i < earlier_count; i++) {
        if (strcmp(earlier[i], path) == 0) {
            free(path);
            path = format_text("%s/%s.%d.npy", folder, name, ++copies);
            i = -1;
        }
    }
    free(name);
    return path;
}

/* `path` is where the values went, or NULL to print them. */
static void report_output(const tfc_value *output, const char *path, bool json) {
    layout storage;
    const tfc_port *port = layout_of(output->tensor, &storage);
    if (json) {
        print_json(stdout, output->key);
        fputs(": {", stdout);
        print_json_type(port);
        fputs(path ? ", \"file\": " : ", \"values\": ", stdout);
    } else {
        char *type = describe_port(port);
        print_name(stdout, output->key);
        printf("  %s%s", type, path ? "  " : "\n");
        free(type);
    }
    if (!path)
        print_values(output->tensor, port, json);
    else if (json)
        print_json(stdout, path);
    else
        print_name(stdout, path);
    putchar(json ? '}' : '\n');
}

int run_command(const arguments *args) {
    tfc_model *model = open_model(args, false);
    run_values values = gather_values(model, args, false);
    run_model(model, &values);

    if (args->output_folder && !make_folder(args->output_folder))
        fail(EXIT_FAILURE, "%s: %s", args->output_folder, strerror(errno));
    char **paths = allocate((size_t)values.output_count, sizeof *paths);
    for (int i = 0; args->output_folder && i < values.output_count; i++) {
        paths[i] = output_path(args->output_folder, values.outputs[i].key, paths, i);
        write_npy(paths[i], values.outputs[i].tensor);
    }
    fputs(args->json ? "{" : "", stdout);
    for (int i = 0; i < values.output_count; i++) {
        fputs(args->json ? comma((size_t)i) : "", stdout);
        report_output(&values.outputs[i], paths[i], args->json);
        free(paths[i]);
    }
    fputs(args->json ? "}\n" : "", stdout);
    free(paths);
    free_values(&values);
    tfc_model_close(model);
    return EXIT_SUCCESS;
}
