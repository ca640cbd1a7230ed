#include "plans.h"

#include <stdlib.h>
#include <string.h>

#include "api/tensorflow/session.h"
#include "plan/forms.h"
#include "support/must.h"

static void list_ops(const tfc_graph *graph, tfc_text *out) {
    for (size_t i = 1; i + 1 < graph->nodes.count; i++) {
        const tfc_node *node = graph->nodes.items[i];
        if (tfc_is_constant_node(node) || node->op == &tfc_op_NoOp || node->op == &tfc_op_ControlTrigger)
            continue;
        tfc_text_printf(out, "%s%s", out->size ? " " : "", node->def->name);
        if (node->body) {
            tfc_text_printf(out, " {");
            list_ops(node->body, out);
            tfc_text_printf(out, " }");
        }
    }
}

static tfc_graph *explain(test_graph *g, const term *given, const term *wanted) {
    tensor_set inputs = g->fed_literals;
    tfc_shape shapes[TEST_MAX_TENSORS];
    TF_Output fetches[TEST_MAX_TENSORS];
    const TF_Operation *targets[TEST_MAX_TENSORS];
    int fetch_count = 0, target_count = 0;
    for (size_t i = 0; i < given->count; i++)
        tensor_set_add(&inputs, test_graph_output(g, given->items[i].key), tensor_from_term(&given->items[i]));
    for (int i = 0; i < inputs.count; i++)
        shapes[i] = inputs.tensors[i]->tensor->shape;
    for (size_t i = 0; i < wanted->count; i++) {
        const char *name = wanted->items[i].text;
        if (name[0] == '^')
            targets[target_count++] = test_graph_output(g, name + 1).oper;
        else
            fetches[fetch_count++] = test_graph_output(g, name);
    }
    const tfc_request request =
        tfc_api_request(inputs.outputs, inputs.count, fetches, fetch_count, targets, target_count);
    tfc_graph *plan;
    if (tfc_session_explain(g->session->session, &request, shapes, &plan, g->status) != TF_OK)
        die("%s", TF_Message(g->status));
    for (int i = g->fed_literals.count; i < inputs.count; i++)
        TF_DeleteTensor(inputs.tensors[i]);
    return plan;
}

void use_threads(test_graph *g, int threads) {
    enum { INTRA_OP_THREADS = 2 << 3 };
    TF_SessionOptions *options = TF_NewSessionOptions();
    TF_SetConfig(options, (const unsigned char[]){INTRA_OP_THREADS, (unsigned char)threads}, 2, g->status);
    expect_ok(g->status);
    g->session = TF_NewSession(g->graph, options, g->status);
    TF_DeleteSessionOptions(options);
}

/* In the same session, so that both runs see the same variables. */
static tensor_set run_afresh(test_graph *g, const char *feeds, const char *fetches, bool optimize) {
    tfc_session_runtime(g->session->session)->optimize = optimize;
    tfc_session_forget_plans(g->session->session);
    return test_graph_run(g, feeds, fetches);
}

bool rewrites_keep_results(test_graph *g, const char *feeds, const char *fetches) {
    test_graph_open_session(g);
    tensor_set plain = run_afresh(g, feeds, fetches, false);
    bool same = status_is(g->status, TF_OK, "");
    tensor_set optimized = run_afresh(g, feeds, fetches, true);
    same = same && status_is(g->status, TF_OK, "");
    for (int i = 0; same && i < plain.count; i++) {
        same = tensors_match(optimized.tensors[i], plain.tensors[i], COMPARE_CLOSE, stderr);
        if (!same)
            fprintf(stderr, ", for tensor %d of %s, against the run with no rewrites\n", i, fetches);
    }
    tensor_set_clear(&plain);
    tensor_set_clear(&optimized);
    return same;
}

bool plan_is(test_graph *g, const char *feeds, const char *fetches, const char *ops) {
    if (!rewrites_keep_results(g, feeds, fetches))
        return false;
    term given = parse_terms(feeds), wanted = parse_terms(fetches);
    tfc_graph *plan = explain(g, &given, &wanted);
    tfc_text actual = {0};
    list_ops(plan, &actual);
    const bool same = strcmp(tfc_text_bytes(&actual).data, ops) == 0;
    if (!same)
        fprintf(stderr, "the plan is \"%s\", want \"%s\"\n", tfc_text_bytes(&actual).data, ops);
    tfc_text_free(&actual);
    tfc_graph_release(plan);
    term_free(&given);
    term_free(&wanted);
    return same;
}

bool plan_sets(test_graph *g, const char *feeds, const char *fetches, const char *type, const char *attribute) {
    test_graph_open_session(g);
    term given = parse_terms(feeds), wanted = parse_terms(fetches);
    tfc_graph *plan = explain(g, &given, &wanted);
    bool is_set = false;
    for (size_t i = 1; i + 1 < plan->nodes.count; i++) {
        const tfc_node *node = plan->nodes.items[i];
        is_set |= tfc_node_is(node, type) && tfc_attr_bool(node->attrs, attribute);
    }
    tfc_graph_release(plan);
    term_free(&given);
    term_free(&wanted);
    return is_set;
}

void expect_ops(const char *statements, const char *feeds, const char *fetches, const char *ops) {
    test_graph *g = test_graph_new(statements);
    expect_plan(g, feeds, fetches, ops);
    test_graph_free(g);
}
