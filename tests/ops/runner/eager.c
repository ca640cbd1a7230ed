/* Runs a case's statements one by one, through the eager API. */
#include <stdlib.h>
#include <string.h>

#include "execute.h"
#include "support/attributes.h"
#include "support/must.h"
#include "tensorflow/c/eager/c_api.h"

typedef struct {
    const char *name;
    int count;
    TFE_TensorHandle *handles[TEST_MAX_TENSORS];
} step;

typedef struct {
    TFE_Context *context;
    TF_Status *status;
    step *steps;
    size_t done;
} eager_run;

static bool is_ok(const eager_run *run) {
    return TF_GetCode(run->status) == TF_OK;
}

/* Returns a handle of the caller's own. */
static TFE_TensorHandle *handle_for(eager_run *run, const term *t) {
    if (t->kind != TERM_WORD) {
        TF_Tensor *tensor = tensor_from_term(t);
        TFE_TensorHandle *handle = TFE_NewTensorHandle(tensor, run->status);
        TF_DeleteTensor(tensor);
        return handle;
    }
    const size_t length = strcspn(t->text, ":");
    const long index = t->text[length] ? strtol(t->text + length + 1, NULL, 10) : 0;
    for (const step *s = run->steps; s < run->steps + run->done; s++)
        if (s->name && strlen(s->name) == length && strncmp(s->name, t->text, length) == 0 && index < s->count)
            return TFE_TensorHandleCopySharingTensor(s->handles[index], run->status);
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
    for (size_t i = 0; i < count; i++)
        TFE_DeleteTensorHandle(handles[i]);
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

void execute_eagerly(const term *program, outcome *o) {
    TFE_ContextOptions *options = TFE_NewContextOptions();
    eager_run run = {TFE_NewContext(options, o->status), o->status, must_allocate(program->count * sizeof(step))};
    TFE_DeleteContextOptions(options);
    for (; run.done < program->count && is_ok(&run); run.done++) {
        step *s = &run.steps[run.done];
        run_statement(&run, &program->items[run.done], s);
        if (!s->name)
            collect(&run, s, &o->results);
    }
    for (step *s = run.steps; s < run.steps + run.done; s++)
        while (s->count)
            TFE_DeleteTensorHandle(s->handles[--s->count]);
    free(run.steps);
    TFE_DeleteContext(run.context);
}
