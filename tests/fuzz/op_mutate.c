/* Changes a program of the op target a little, and keeps it well formed. */
#include <stdlib.h>

#include "dice.h"
#include "op/registry.h"
#include "op_program.h"
#include "support/must.h"

enum { LONGEST_LIST = 10, MOST_SPELLED_ELEMENTS = 40 };

typedef struct {
    inventor v; /* Its context is the statements before the one that is changing. */
    term *program, *statement;
    term earlier;
    char *text; /* What `v` has written. */
    size_t size;
} mutation;

/* ---- Editing terms ---- */

/* Parses what has been invented since the last call. */
static term take_group(mutation *m) {
    fputc('\0', m->v.out);
    fflush(m->v.out);
    const term group = parse_terms(m->text);
    rewind(m->v.out);
    return group;
}

static term take_term(mutation *m) {
    const term group = take_group(m), only = group.items[0];
    free(group.items);
    return only;
}

static void replace(term *t, term other) {
    free(other.key);
    other.key = t->key;
    t->key = NULL;
    term_free(t);
    *t = other;
}

static void append(term *t, term item) {
    t->items = must_grow(t->items, t->count, sizeof item);
    t->items[t->count++] = item;
}

static void remove_item(term *t, size_t index) {
    term_free(&t->items[index]);
    memmove(&t->items[index], &t->items[index + 1], (--t->count - index) * sizeof *t->items);
}

static term *some_item(dice *d, term *t) {
    return &t->items[roll(d, t->count)];
}

/* ---- Values ---- */

static void mutate_string(dice *d, term *t) {
    const size_t capacity = t->size + 16;
    t->text = must_grow(t->text, capacity, 1);
    t->size = d->mutate_bytes((uint8_t *)t->text, t->size, capacity);
    t->text[t->size] = '\0';
    t->kind = TERM_STRING;
}

static void mutate_element(mutation *m, const element_type *type, term *t) {
    if (t->kind == TERM_STRING && !one_in(m->v.d, 8)) {
        mutate_string(m->v.d, t);
        return;
    }
    invent_element(&m->v, type, t->number.re);
    replace(t, take_term(m));
}

static void mutate_elements(mutation *m, term *t) {
    const int64_t count = tfc_shape_count((tfc_shape){t->shape.rank, t->shape.dims});
    if (count > 0 && count <= MOST_SPELLED_ELEMENTS && !one_in(m->v.d, 4)) {
        TF_Tensor *tensor = tensor_from_term(t);
        print_tensor(m->v.out, tensor);
        TF_DeleteTensor(tensor);
        replace(t, take_term(m));
    } else if (!t->count || one_in(m->v.d, 2)) {
        append(t, (term){0});
        mutate_element(m, t->type, &t->items[t->count - 1]);
        return;
    }
    mutate_element(m, t->type, some_item(m->v.d, t));
}

static void mutate_shape(dice *d, test_shape *shape, bool may_be_partial) {
    const size_t rank = shape->rank < 0 ? 0 : (size_t)shape->rank, at = roll(d, rank + 1);
    if (at == rank || one_in(d, 6)) {
        const size_t place = roll(d, rank + 1);
        if (place < rank && (rank == TEST_MAX_RANK || one_in(d, 2))) {
            memmove(&shape->dims[place], &shape->dims[place + 1], (rank - place - 1) * sizeof(int64_t));
            shape->rank--;
        } else if (rank < TEST_MAX_RANK) {
            memmove(&shape->dims[place + 1], &shape->dims[place], (rank - place) * sizeof(int64_t));
            shape->dims[place] = (int64_t)roll(d, 3);
            shape->rank = (int)rank + 1;
        }
    } else if (one_in(d, 4)) { /* A vast dimension costs nothing beside an empty one. */
        shape->dims[roll(d, rank)] = may_be_partial ? -1 : 0;
        shape->dims[at] = odd_integer(d, shape->dims[at]) & INT64_MAX;
    } else {
        shape->dims[at] = odd_dimension(d);
    }
}

static void mutate_value(mutation *m, term *t);

static void mutate_sequence(mutation *m, term *t) {
    if (one_in(m->v.d, 8)) {
        remove_item(t, roll(m->v.d, t->count));
    } else if (t->count < LONGEST_LIST && one_in(m->v.d, 8)) {
        print_term(m->v.out, some_item(m->v.d, t));
        append(t, take_term(m));
    } else {
        mutate_value(m, some_item(m->v.d, t));
    }
}

static void mutate_value(mutation *m, term *t) {
    dice *d = m->v.d;
    if (t->kind == TERM_TENSOR && one_in(d, t->type->rtol == 0 ? 3 : 2))
        mutate_shape(d, &t->shape, false);
    else if (t->kind == TERM_TENSOR)
        mutate_elements(m, t);
    else if (t->kind == TERM_SHAPE)
        mutate_shape(d, &t->shape, true);
    else if (t->kind == TERM_TYPE)
        t->type = one_in(d, 8) ? type_of(one_in(d, 2) ? TF_VARIANT : TF_RESOURCE) : odd_type(d);
    else if (t->kind == TERM_INT || t->kind == TERM_FLOAT)
        mutate_element(m, type_of(t->kind == TERM_INT ? TF_INT64 : TF_FLOAT), t);
    else if (t->kind == TERM_STRING)
        mutate_string(d, t);
    else if (t->count)
        mutate_sequence(m, t);
}

/* ---- Changes to the whole program, which keep its tensors in agreement ---- */

static void swap_types(term *t, const element_type *from, const element_type *to) {
    if (t->type == from && (t->kind == TERM_TYPE || t->kind == TERM_TENSOR)) {
        t->type = to;
        while (t->count && (from->class == CLASS_STRING || to->class == CLASS_STRING))
            remove_item(t, t->count - 1);
    }
    for (size_t i = 0; i < t->count; i++)
        swap_types(&t->items[i], from, to);
}

static void swap_dimensions(term *t, int64_t from, int64_t to) {
    for (int i = 0; i < t->shape.rank; i++)
        t->shape.dims[i] = t->shape.dims[i] == from ? to : t->shape.dims[i];
    for (size_t i = 0; i < t->count; i++)
        swap_dimensions(&t->items[i], from, to);
}

static void set_axis(term *t, int rank, size_t axis, int64_t size) {
    if (t->kind == TERM_TENSOR && t->shape.rank == rank)
        t->shape.dims[axis] = size;
    for (size_t i = 0; i < t->count; i++)
        set_axis(&t->items[i], rank, axis, size);
}

static void mutate_alike(mutation *m, const term *tensor) {
    dice *d = m->v.d;
    if (tensor->shape.rank == 0 || one_in(d, 3)) {
        swap_types(m->program, tensor->type, odd_type(d));
        return;
    }
    if (one_in(d, 3)) { /* A loop over the vast axis has nothing to do, and never ends. */
        const int rank = tensor->shape.rank;
        set_axis(m->program, rank, roll(d, (size_t)rank), INT64_C(1) << (one_in(d, 2) ? 30 : 50));
        set_axis(m->program, rank, roll(d, (size_t)rank), 0);
        return;
    }
    const int64_t first = tensor->shape.dims[roll(d, (size_t)tensor->shape.rank)];
    const int64_t second = tensor->shape.dims[roll(d, (size_t)tensor->shape.rank)];
    const bool is_vast = first != second && one_in(d, 2);
    swap_dimensions(m->program, first, is_vast ? 0 : odd_dimension(d));
    if (is_vast)
        swap_dimensions(m->program, second, odd_integer(d, second) & INT64_MAX);
}

/* ---- Statements ---- */

static void set_attribute(mutation *m, const tfc_attr_def *attribute) {
    const term *old = term_find(m->statement, attribute->name);
    if (old && old != m->statement->items)
        remove_item(m->statement, (size_t)(old - m->statement->items));
    invent_attribute(&m->v, attribute);
    append(m->statement, take_term(m));
}

/* Any op, or one close in the alphabet, where its siblings are. */
static const tfc_op_def *other_op(dice *d, const char *near) {
    size_t at = 0;
    while (at < tfc_op_table_size && strcmp(tfc_op_table[at].name, near) < 0)
        at++;
    const size_t reach = one_in(d, 4) ? tfc_op_table_size : one_in(d, 2) ? 3 : 16;
    const tfc_op_def *op = NULL;
    while (!op) { /* Internal ops are not for users. */
        const size_t index = at + roll(d, 2 * reach) - reach;
        op = index < tfc_op_table_size ? signature_of(tfc_op_table[index].name) : NULL;
    }
    return op;
}

/* Another op that has as many inputs takes them over, with the attributes that it knows. */
static void change_op(mutation *m, const tfc_op_def *old) {
    const tfc_op_def *op = other_op(m->v.d, old->name);
    for (int tries = 0; tries < 8 && op->input_count != old->input_count; tries++)
        op = other_op(m->v.d, old->name);
    fputs(op->name, m->v.out);
    replace(m->statement->items, take_term(m));
    for (size_t i = m->statement->count - 1; i > 0; i--)
        if (m->statement->items[i].key && !tfc_op_def_attr(op, m->statement->items[i].key))
            remove_item(m->statement, i);
    for (int i = 0; i < op->attr_count; i++) {
        const tfc_attr_def *attribute = &op->attrs[i];
        if (!attribute->default_value && !follows_from_inputs(op, attribute->name) &&
            !term_find(m->statement, attribute->name))
            set_attribute(m, attribute);
    }
}

static void add_statement(mutation *m, const char *near) {
    m->earlier = *m->program;
    invent_statement(&m->v, other_op(m->v.d, near));
    term statement = take_group(m);
    for (size_t i = 0; m->program->count && i < statement.count; i++) {
        if (statement.items[i].key || statement.items[i].kind != TERM_TENSOR || !one_in(m->v.d, 2))
            continue;
        term *source = m->program->items[m->program->count - 1].items; /* Chains are what the planner fuses. */
        source->key = source->key ? source->key : must_format("n%zu", m->program->count);
        fputs(source->key, m->v.out);
        replace(&statement.items[i], take_term(m));
        break;
    }
    append(m->program, statement);
}

static void mutate_argument(mutation *m) {
    term *t = &m->statement->items[1 + roll(m->v.d, m->statement->count - 1)];
    const term *member = t->kind == TERM_GROUP && t->count ? some_item(m->v.d, t) : t;
    if (member->kind == TERM_TENSOR && one_in(m->v.d, 4)) {
        mutate_alike(m, member);
    } else if (!t->key && t->kind != TERM_GROUP && one_in(m->v.d, t->kind == TERM_WORD ? 2 : 12)) {
        invent_tensor(&m->v, t->kind == TERM_TENSOR && !one_in(m->v.d, 4) ? t->type : type_of(TF_RESOURCE));
        replace(t, take_term(m));
    } else if (t->key && t->kind == TERM_WORD) {
        mutate_string(m->v.d, t);
    } else {
        mutate_value(m, t);
    }
}

/* Such statements only serve the op that a case is about. */
static bool is_scaffolding(const term *statement) {
    static const char *const ops[] = {"VarHandleOp", "VariableV2", "ReadVariableOp", "Identity"};
    for (size_t i = 0; i < sizeof ops / sizeof *ops; i++)
        if (strcmp(statement->items[0].text, ops[i]) == 0)
            return true;
    return false;
}

static void mutate_once(mutation *m) {
    dice *d = m->v.d;
    if (!m->program->count) {
        add_statement(m, "");
        return;
    }
    size_t index = roll(d, m->program->count);
    for (int tries = 0; tries < 3 && is_scaffolding(&m->program->items[index]); tries++)
        index = roll(d, m->program->count);
    m->statement = &m->program->items[index];
    m->earlier = (term){TERM_GROUP, .items = m->program->items, .count = index};
    const tfc_op_def *op = signature_of(m->statement->items[0].text);
    const tfc_attr_def *attribute = op->attr_count ? &op->attrs[roll(d, (size_t)op->attr_count)] : NULL;
    if (one_in(d, 12))
        change_op(m, op);
    else if (one_in(d, 24))
        add_statement(m, op->name);
    else if (m->program->count > 1 && !m->statement->items[0].key && one_in(d, 8))
        remove_item(m->program, index);
    else if (attribute && !follows_from_inputs(op, attribute->name) && one_in(d, 4))
        set_attribute(m, attribute);
    else if (m->statement->count > 1)
        mutate_argument(m);
}

size_t mutate_program(dice *d, uint8_t *data, size_t size, size_t capacity) {
    for (;;) {
        term program = read_program((tfc_bytes){(const char *)data, size});
        mutation m = {.program = &program};
        m.v = (inventor){d, open_memstream(&m.text, &m.size), &m.earlier};
        do
            mutate_once(&m);
        while (one_in(d, 3));
        fclose(m.v.out);
        free(m.text);

        char *text = program_text(&program);
        const size_t length = strlen(text);
        const bool is_usable = length <= capacity && is_modest(&program);
        if (is_usable)
            tfc_copy(data, text, length);
        free(text);
        term_free(&program);
        if (is_usable)
            return length;
    }
}
