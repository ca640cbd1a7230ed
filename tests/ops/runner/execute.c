/* Runs a case's statements as a graph, or eagerly. */
#include "execute.h"

#include <stdlib.h>

#include "eager.h"
#include "support/must.h"

const char *const mode_names[MODE_COUNT] = {"fed", "const", "unshaped", "eager"};

/* Adds the node's results to the fetches, and the node itself to the targets. */
static void request(test_graph *g, TF_Operation *node, FILE *fetches, outcome *o, int *count) {
    fprintf(fetches, " ^%s", TF_OperationName(node));
    for (int i = 0; i < TF_OperationNumOutputs(node); i++) {
        const TF_Output output = {node, i};
        if (TF_OperationOutputType(output) == TF_RESOURCE || TF_OperationOutputType(output) == TF_VARIANT)
            continue;
        if (*count == TEST_MAX_TENSORS)
            die("more than %d results", TEST_MAX_TENSORS);
        o->static_shapes[(*count)++] = test_graph_shape(g, output);
        fprintf(fetches, " %s:%d", TF_OperationName(node), i);
    }
}

static void execute_graph(const term *program, literal_mode literals, outcome *o) {
    test_graph *g = test_graph_new("");
    g->literals = literals;
    char *fetches = NULL;
    size_t size;
    FILE *list = open_memstream(&fetches, &size);
    int count = 0;
    for (size_t i = 0; i < program->count && TF_GetCode(g->status) == TF_OK; i++) {
        TF_Operation *node = test_graph_add_statement(g, &program->items[i]);
        if (node && !program->items[i].items[0].key)
            request(g, node, list, o, &count);
    }
    fclose(list);
    if (TF_GetCode(g->status) == TF_OK)
        o->results = test_graph_run(g, "", fetches);
    TF_SetStatus(o->status, TF_GetCode(g->status), TF_Message(g->status));
    free(fetches);
    test_graph_free(g);
}

static void execute_eagerly(const term *program, outcome *o) {
    TFE_ContextOptions *options = TFE_NewContextOptions();
    TFE_Context *context = TFE_NewContext(options, o->status);
    TFE_DeleteContextOptions(options);
    eager_run *run = eager_run_new(program, context, o->status);
    eager_run_execute(run, &o->results);
    eager_run_free(run);
    TFE_DeleteContext(context);
}

outcome *execute(const term *program, run_mode mode) {
    static const literal_mode literals[] = {
        [MODE_FED] = LITERALS_FED, [MODE_CONST] = LITERALS_CONSTANT, [MODE_UNSHAPED] = LITERALS_UNSHAPED};
    outcome *o = must_allocate(sizeof *o);
    o->status = TF_NewStatus();
    if (mode != MODE_EAGER)
        execute_graph(program, literals[mode], o);
    else
        execute_eagerly(program, o);
    return o;
}

void outcome_free(outcome *o) {
    tensor_set_clear(&o->results);
    TF_DeleteStatus(o->status);
    free(o);
}
