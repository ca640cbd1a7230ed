/* Builds graphs from the tests' notation and runs them, through the public API alone. */
#include "support/graphs.h"

#include <stdlib.h>
#include <string.h>

#include "support/attributes.h"
#include "support/must.h"

enum { REFERENCE_TYPE_OFFSET = 100 };

void tensor_set_add(tensor_set *set, TF_Output output, TF_Tensor *owned) {
    if (set->count == TEST_MAX_TENSORS)
        die("more than %d tensors", TEST_MAX_TENSORS);
    set->outputs[set->count] = output;
    set->tensors[set->count++] = owned;
}

void tensor_set_clear(tensor_set *set) {
    while (set->count)
        TF_DeleteTensor(set->tensors[--set->count]);
}

static void require_ok(const test_graph *g) {
    if (TF_GetCode(g->status) != TF_OK)
        die("%s", TF_Message(g->status));
}

test_graph *test_graph_new(const char *statements) {
    test_graph *g = must_allocate(sizeof *g);
    g->graph = TF_NewGraph();
    g->status = TF_NewStatus();
    test_graph_add(g, statements);
    require_ok(g);
    return g;
}

void test_graph_free(test_graph *g) {
    if (g->session)
        TF_DeleteSession(g->session, g->status);
    tensor_set_clear(&g->fed_literals);
    TF_DeleteGraph(g->graph);
    TF_DeleteStatus(g->status);
    free(g);
}

TF_Output test_graph_output(const test_graph *g, const char *name) {
    const size_t length = strcspn(name, ":");
    char *node = must_format("%.*s", (int)length, name);
    TF_Operation *operation = TF_GraphOperationByName(g->graph, node);
    free(node);
    if (!operation)
        die("no node is named %s", name);
    return (TF_Output){operation, name[length] ? (int)strtol(name + length + 1, NULL, 10) : 0};
}

test_shape test_graph_shape(const test_graph *g, TF_Output output) {
    test_shape shape = {TF_GraphGetTensorNumDims(g->graph, output, g->status)};
    if (shape.rank > TEST_MAX_RANK)
        die("a shape of rank %d is more than the tests can hold", shape.rank);
    if (shape.rank > 0)
        TF_GraphGetTensorShape(g->graph, output, shape.dims, shape.rank, g->status);
    require_ok(g);
    return shape;
}

static TF_OperationDescription *describe(test_graph *g, const char *op, const char *name) {
    char fresh[32];
    snprintf(fresh, sizeof fresh, "node%d", g->unnamed_count++);
    return TF_NewOperation(g->graph, op, name ? name : fresh);
}

static test_shape declared_shape(test_shape shape, literal_mode literals, uint64_t choices) {
    for (int i = 0; i < shape.rank; i++)
        if (literals == LITERALS_UNSHAPED || (literals == LITERALS_MIXED && choices >> (8 + i) & 1))
            shape.dims[i] = -1;
    if (literals == LITERALS_MIXED && choices % 3 == 1)
        shape.rank = -1;
    return shape;
}

static TF_Output add_literal(test_graph *g, const term *literal) {
    TF_Tensor *tensor = tensor_from_term(literal);
    const uint64_t choices = hash_mix(g->mix, (uint64_t)g->unnamed_count);
    const bool constant = g->literals == LITERALS_CONSTANT || (g->literals == LITERALS_MIXED && choices % 3 == 0);
    TF_OperationDescription *node = describe(g, constant ? "Const" : "Placeholder", NULL);
    TF_SetAttrType(node, "dtype", TF_TensorType(tensor));
    if (constant) {
        TF_SetAttrTensor(node, "value", tensor, g->status);
    } else {
        const test_shape shape = declared_shape(tensor_shape(tensor), g->literals, choices);
        TF_SetAttrShape(node, "shape", shape.dims, shape.rank);
    }
    const TF_Output output = {TF_FinishOperation(node, g->status), 0};
    require_ok(g);
    if (constant)
        TF_DeleteTensor(tensor);
    else
        tensor_set_add(&g->fed_literals, output, tensor);
    return output;
}

static void set_list(TF_OperationDescription *node, const char *name, const test_attribute *a) {
    if (a->kind == TERM_INT)
        TF_SetAttrIntList(node, name, a->ints, a->count);
    else if (a->kind == TERM_FLOAT)
        TF_SetAttrFloatList(node, name, a->floats, a->count);
    else if (a->kind == TERM_BOOL)
        TF_SetAttrBoolList(node, name, a->bools, a->count);
    else if (a->kind == TERM_STRING)
        TF_SetAttrStringList(node, name, a->strings, a->sizes, a->count);
    else if (a->kind == TERM_TYPE)
        TF_SetAttrTypeList(node, name, a->types, a->count);
    else
        TF_SetAttrShapeList(node, name, a->dims, a->ranks, a->count);
}

/* The API has no setter for a list of functions, so this writes an AttrValue: list { func { name } ... }. */
static void set_functions(test_graph *g, TF_OperationDescription *node, const char *name, const test_attribute *a) {
    char proto[128] = {1 << 3 | 2};
    size_t size = 2;
    for (int i = 0; i < a->count; i++) {
        const size_t length = a->sizes[i] - 1;
        if (size + 4 + length > sizeof proto)
            die("the functions of %s have too long names", name);
        memcpy(proto + size, (char[]){9 << 3 | 2, (char)(length + 2), 1 << 3 | 2, (char)length}, 4);
        memcpy(proto + size + 4, (const char *)a->strings[i] + 1, length);
        size += 4 + length;
    }
    proto[1] = (char)(size - 2);
    TF_SetAttrValueProto(node, name, proto, size, g->status);
}

static void set_attribute(test_graph *g, TF_OperationDescription *node, const term *t) {
    test_attribute a = attribute_from_term(t);
    const term *first = a.is_list && a.count > 0 ? t->items : t;
    const bool is_function = first->kind == TERM_WORD && first->text[0] == '@';
    if (is_function && a.is_list)
        set_functions(g, node, t->key, &a);
    else if (is_function)
        TF_SetAttrFuncName(node, t->key, t->text + 1, t->size - 1);
    else if (a.is_list)
        set_list(node, t->key, &a);
    else if (a.kind == TERM_INT)
        TF_SetAttrInt(node, t->key, *a.ints);
    else if (a.kind == TERM_FLOAT)
        TF_SetAttrFloat(node, t->key, *a.floats);
    else if (a.kind == TERM_BOOL)
        TF_SetAttrBool(node, t->key, *a.bools);
    else if (a.kind == TERM_STRING)
        TF_SetAttrString(node, t->key, *a.strings, *a.sizes);
    else if (a.kind == TERM_TYPE)
        TF_SetAttrType(node, t->key, *a.types);
    else if (a.kind == TERM_SHAPE)
        TF_SetAttrShape(node, t->key, *a.dims, *a.ranks);
    else
        TF_SetAttrTensor(node, t->key, a.tensor, g->status);
    attribute_free(&a);
}

/* Returns whether the input holds state. */
static bool add_input(test_graph *g, TF_OperationDescription *node, const term *input) {
    const bool is_list = input->kind == TERM_GROUP;
    const size_t count = is_list ? input->count : 1;
    TF_Output *sources = must_allocate(count * sizeof *sources);
    bool stateful = false;
    for (size_t i = 0; i < count; i++) {
        const term *t = is_list ? &input->items[i] : input;
        sources[i] = t->kind == TERM_WORD ? test_graph_output(g, t->text) : add_literal(g, t);
        const int dtype = (int)TF_OperationOutputType(sources[i]);
        stateful |= dtype == TF_RESOURCE || dtype > REFERENCE_TYPE_OFFSET;
    }
    if (is_list)
        TF_AddInputList(node, sources, (int)count);
    else
        TF_AddInput(node, *sources);
    free(sources);
    return stateful;
}

static bool is_control(const term *t) {
    return t->kind == TERM_WORD && t->text[0] == '^';
}

TF_Operation *test_graph_add_statement(test_graph *g, const term *statement) {
    TF_OperationDescription *node = describe(g, statement->items[0].text, statement->items[0].key);
    bool stateful = false;
    for (size_t i = 1; i < statement->count; i++) {
        const term *t = &statement->items[i];
        if (t->key)
            set_attribute(g, node, t);
        else if (is_control(t))
            TF_AddControlInput(node, test_graph_output(g, t->text + 1).oper);
        else
            stateful |= add_input(g, node, t);
    }
    if (stateful && g->last_stateful)
        TF_AddControlInput(node, g->last_stateful);
    TF_Operation *operation = TF_FinishOperation(node, g->status);
    if (operation && stateful)
        g->last_stateful = operation;
    return operation;
}

TF_Operation *test_graph_add(test_graph *g, const char *statements) {
    term program = parse_statements(statements);
    TF_Operation *last = NULL;
    for (size_t i = 0; i < program.count && (i == 0 || last); i++)
        last = test_graph_add_statement(g, &program.items[i]);
    term_free(&program);
    return last;
}

static tensor_set outputs_named(const test_graph *g, const char *names) {
    term parsed = parse_terms(names);
    tensor_set set = {0};
    for (size_t i = 0; i < parsed.count; i++)
        tensor_set_add(&set, test_graph_output(g, parsed.items[i].text), NULL);
    term_free(&parsed);
    return set;
}

void test_graph_define(test_graph *g, const char *name, const char *arguments, const char *statements,
                       const char *results) {
    test_graph *body = test_graph_new(statements);
    const tensor_set inputs = outputs_named(body, arguments), outputs = outputs_named(body, results);
    TF_Function *function = TF_GraphToFunction(body->graph, name, false, -1, NULL, inputs.count, inputs.outputs,
                                               outputs.count, outputs.outputs, NULL, NULL, NULL, g->status);
    require_ok(g);
    TF_GraphCopyFunction(g->graph, function, NULL, g->status);
    require_ok(g);
    TF_DeleteFunction(function);
    test_graph_free(body);
}

void test_graph_open_session(test_graph *g) {
    if (g->session)
        return;
    TF_SessionOptions *options = TF_NewSessionOptions();
    g->session = TF_NewSession(g->graph, options, g->status);
    TF_DeleteSessionOptions(options);
}

tensor_set test_graph_run(test_graph *g, const char *feeds, const char *fetches) {
    term given = parse_terms(feeds), wanted = parse_terms(fetches);
    tensor_set inputs = g->fed_literals, results = {0};
    for (size_t i = 0; i < given.count; i++) {
        if (!given.items[i].key)
            die("each feed needs a name: %s", feeds);
        tensor_set_add(&inputs, test_graph_output(g, given.items[i].key), tensor_from_term(&given.items[i]));
    }
    const TF_Operation **targets = must_allocate(wanted.count * sizeof(TF_Operation *));
    int target_count = 0;
    for (size_t i = 0; i < wanted.count; i++) {
        if (is_control(&wanted.items[i]))
            targets[target_count++] = test_graph_output(g, wanted.items[i].text + 1).oper;
        else
            tensor_set_add(&results, test_graph_output(g, wanted.items[i].text), NULL);
    }
    test_graph_open_session(g);
    if (g->session)
        TF_SessionRun(g->session, NULL, inputs.outputs, inputs.tensors, inputs.count, results.outputs, results.tensors,
                      results.count, targets, target_count, NULL, g->status);
    for (int i = g->fed_literals.count; i < inputs.count; i++)
        TF_DeleteTensor(inputs.tensors[i]);
    free(targets);
    term_free(&given);
    term_free(&wanted);
    return results;
}
