#include "eager.h"

#include <stdlib.h>
#include <string.h>

#include "support/attributes.h"
#include "support/must.h"

typedef struct {
    const char *name;
    int count;
    TFE_TensorHandle *handles[TEST_MAX_TENSORS];
} step;

typedef struct literal {
    const term *source;
    TFE_TensorHandle *handle;
    struct literal *next;
} literal;

struct eager_run {
    const term *program;
    TFE_Context *context;
    TF_Status *status;
    step *steps;
    size_t done;
    literal *literals;
};

static bool is_ok(const eager_run *run) {
    return TF_GetCode(run->status) == TF_OK;
}

static TFE_TensorHandle *literal_handle(eager_run *run, const term *t) {
    for (const literal *known = run->literals; known; known = known->next)
        if (known->source == t)
            return known->handle;
    TF_Tensor *tensor = tensor_from_term(t);
    literal *made = must_allocate(sizeof *made);
    *made = (literal){t, TFE_NewTensorHandle(tensor, run->status), run->literals};
    run->literals = made;
    TF_DeleteTensor(tensor);
    return made->handle;
}

/* Returns a handle that the run owns. */
static TFE_TensorHandle *handle_for(eager_run *run, const term *t) {
    if (t->kind != TERM_WORD)
        return literal_handle(run, t);
    const size_t length = strcspn(t->text, ":");
    const long index = t->text[length] ? strtol(t->text + length + 1, NULL, 10) : 0;
    for (const step *s = run->steps; s < run->steps + run->done; s++)
        if (s->name && strlen(s->name) == length && strncmp(s->name, t->text, length) == 0 && index < s->count)
            return s->handles[index];
    die("no output is named %s", t->text);
}

static void add_input(eager_run *run, TFE_Op *op, const term *input) {
    const bool is_list = input->kind == TERM_GROUP;
    const size_t count = is_list ? input->count : 1;
    TFE_TensorHandle **handles = must_allocate(count * sizeof(TFE_TensorHandle *));
    for (size_t i = 0; i < count && is_ok(run); i++)
        handles[i] = handle_for(run, is_list ? &input->items[i] : input);
    if (is_ok(run) && is_list)
        TFE_OpAddInputList(op, handles, (int)count, run->status);
    else if (is_ok(run))
        TFE_OpAddInput(op, *handles, run->status);
    free(handles);
}

static void set_list(eager_run *run, TFE_Op *op, const char *name, const test_attribute *a) {
    if (a->kind == TERM_INT)
        TFE_OpSetAttrIntList(op, name, a->ints, a->count);
    else if (a->kind == TERM_FLOAT)
        TFE_OpSetAttrFloatList(op, name, a->floats, a->count);
    else if (a->kind == TERM_BOOL)
        TFE_OpSetAttrBoolList(op, name, a->bools, a->count);
    else if (a->kind == TERM_STRING)
        TFE_OpSetAttrStringList(op, name, a->strings, a->sizes, a->count);
    else if (a->kind == TERM_TYPE)
        TFE_OpSetAttrTypeList(op, name, a->types, a->count);
    else
        TFE_OpSetAttrShapeList(op, name, a->dims, a->ranks, a->count, run->status);
}

static void set_attribute(eager_run *run, TFE_Op *op, const term *t) {
    test_attribute a = attribute_from_term(t);
    if (a.is_list)
        set_list(run, op, t->key, &a);
    else if (a.kind == TERM_INT)
        TFE_OpSetAttrInt(op, t->key, *a.ints);
    else if (a.kind == TERM_FLOAT)
        TFE_OpSetAttrFloat(op, t->key, *a.floats);
    else if (a.kind == TERM_BOOL)
        TFE_OpSetAttrBool(op, t->key, *a.bools);
    else if (a.kind == TERM_STRING)
        TFE_OpSetAttrString(op, t->key, *a.strings, *a.sizes);
    else if (a.kind == TERM_TYPE)
        TFE_OpSetAttrType(op, t->key, *a.types);
    else if (a.kind == TERM_SHAPE)
        TFE_OpSetAttrShape(op, t->key, *a.dims, *a.ranks, run->status);
    else
        TFE_OpSetAttrTensor(op, t->key, a.tensor, run->status);
    attribute_free(&a);
}

static void run_statement(eager_run *run, const term *statement, step *s) {
    TFE_Op *op = TFE_NewOp(run->context, statement->items[0].text, run->status);
    for (size_t i = 1; i < statement->count && is_ok(run); i++) {
        const term *t = &statement->items[i];
        if (t->key)
            set_attribute(run, op, t);
        else if (t->kind != TERM_WORD || t->text[0] != '^')
            add_input(run, op, t);
    }
    int count = TEST_MAX_TENSORS;
    if (is_ok(run))
        TFE_Execute(op, s->handles, &count, run->status);
    s->name = statement->items[0].key;
    s->count = is_ok(run) ? count : 0;
    TFE_DeleteOp(op);
}

static void collect(eager_run *run, const step *s, tensor_set *results) {
    for (int i = 0; i < s->count && is_ok(run); i++) {
        const TF_DataType dtype = TFE_TensorHandleDataType(s->handles[i]);
        if (dtype != TF_RESOURCE && dtype != TF_VARIANT)
            tensor_set_add(results, (TF_Output){0}, TFE_TensorHandleResolve(s->handles[i], run->status));
    }
}

eager_run *eager_run_new(const term *program, TFE_Context *context, TF_Status *status) {
    eager_run *run = must_allocate(sizeof *run);
    *run = (eager_run){program, context, status, must_allocate(program->count * sizeof(step))};
    return run;
}

void eager_run_execute(eager_run *run, tensor_set *results) {
    for (run->done = 0; run->done < run->program->count && is_ok(run); run->done++) {
        step *s = &run->steps[run->done];
        run_statement(run, &run->program->items[run->done], s);
        if (!s->name && results)
            collect(run, s, results);
    }
    for (step *s = run->steps; s < run->steps + run->done; s++)
        while (s->count)
            TFE_DeleteTensorHandle(s->handles[--s->count]);
}

void eager_run_free(eager_run *run) {
    while (run->literals) {
        literal *first = run->literals;
        run->literals = first->next;
        TFE_DeleteTensorHandle(first->handle);
        free(first);
    }
    free(run->steps);
    free(run);
}
