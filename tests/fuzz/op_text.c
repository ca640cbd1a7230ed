/* Programs of the op target, to and from text. */
#include <stdlib.h>

#include "op_program.h"
#include "support/must.h"

enum { MOST_STATEMENTS = 24, MOST_ELEMENTS = 20000 };

static void spell_out_input(term *input) {
    for (size_t i = 0; input->kind == TERM_GROUP && i < input->count; i++)
        spell_out_input(&input->items[i]);
    if (input->key || input->kind == TERM_GROUP || input->kind == TERM_WORD || input->kind == TERM_TENSOR)
        return;
    TF_Tensor *tensor = tensor_from_term(input);
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    print_tensor(out, tensor);
    fclose(out);
    term_free(input);
    const term group = parse_terms(text);
    *input = group.items[0];
    free(group.items);
    free(text);
    TF_DeleteTensor(tensor);
}

term read_program(tfc_bytes text) {
    char *terminated = must_format("%.*s", (int)text.size, text.data);
    term program = parse_statements(terminated);
    free(terminated);
    spell_out_input(&program);
    return program;
}

static void print_items(FILE *out, const term *t, const char *open, const char *separator, const char *close) {
    fputs(open, out);
    for (size_t i = 0; i < t->count; i++) {
        fputs(i ? separator : "", out);
        print_term(out, &t->items[i]);
    }
    fputs(close, out);
}

void print_term(FILE *out, const term *t) {
    if (t->key)
        fprintf(out, "%s=", t->key);
    switch (t->kind) {
    case TERM_STRING:
        print_string(out, t->text, t->size);
        break;
    case TERM_TYPE:
        fputs(t->type->name, out);
        break;
    case TERM_SHAPE:
        print_shape(out, &t->shape);
        break;
    case TERM_TENSOR:
        fputs(t->type->name, out);
        print_dims(out, &t->shape, "[]");
        if (t->count)
            print_items(out, t, "{", ",", "}");
        break;
    case TERM_LIST:
        print_items(out, t, "[", ",", "]");
        break;
    case TERM_GROUP:
        print_items(out, t, "(", " ", ")");
        break;
    default:
        fputs(t->text, out);
    }
}

char *program_text(const term *program) {
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    for (size_t i = 0; i < program->count; i++)
        print_items(out, &program->items[i], i ? "; " : "", " ", "");
    fclose(out);
    return text;
}

static bool fits_allowance(const term *t, int *tensors, int64_t *elements) {
    if (t->kind == TERM_TENSOR) {
        const int64_t count = tfc_shape_count((tfc_shape){t->shape.rank, t->shape.dims});
        return count >= 0 && --*tensors >= 0 && (*elements -= count) >= 0;
    }
    for (size_t i = 0; i < t->count; i++)
        if (!fits_allowance(&t->items[i], tensors, elements))
            return false;
    return true;
}

bool is_modest(const term *program) {
    return program->count <= MOST_STATEMENTS &&
           fits_allowance(program, &(int){TEST_MAX_TENSORS}, &(int64_t){MOST_ELEMENTS});
}
