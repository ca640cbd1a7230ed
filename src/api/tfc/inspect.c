/* The ops of the library and of a tfc_model, and the steps of its plans. */
#include "api/tfc/model.h"
#include "base/limits.h"
#include "graph/unknown_ops.h"
#include "ir/signatures.h"
#include "op/registry.h"

static bool has_callback(bool is_set, TF_Status *status) {
    return tfc_enter(is_set ? status : NULL, "callback", status);
}

static TF_Code report_op(const char *name, int64_t uses, tfc_op_callback callback, void *context, TF_Status *status) {
    tfc_text definition = {0};
    tfc_signature_append_text(name, &definition);
    bool failed = definition.failed;
    /* The planner's own ops have no line, and a model may not use them. */
    const tfc_op_info op = {name, tfc_text_bytes(&definition).data, definition.size > 0 && tfc_op_find(name), uses};
    if (!failed && (op.supported || uses > 0))
        callback(context, &op);
    tfc_text_free(&definition);
    return failed ? tfc_out_of_memory(status) : TF_OK;
}

const char *tfc_op_package(const char *op) {
    return tfc_package_of_op(op ? op : "");
}

void tfc_list_ops(tfc_op_callback callback, void *context, TF_Status *status) {
    if (!has_callback(callback != NULL, status))
        return;
    for (size_t i = 0; i < tfc_op_table_size; i++)
        if (report_op(tfc_op_table[i].name, 0, callback, context, status) != TF_OK)
            return;
}

/* All of a signature's inputs and outputs. `shapes` may be NULL, or else gets that of each feed. */
static TF_Code request_of(const tfc_model *model, const tfc_signature *signature, tfc_region *region,
                          tfc_request *request, tfc_shape *shapes, TF_Status *status) {
    tfc_output *ends;
    TFC_TRY(tfc_new_request(region, signature->input_count, signature->output_count, request, &ends, status));
    request->feed_count = 0;
    for (int i = 0; i < signature->input_count; i++) {
        tfc_output feed;
        TFC_TRY(tfc_model_find(model, signature, true, NULL, i, &feed, status));
        if (model->repeats_inputs && tfc_find_feed(request, feed) >= 0)
            continue;
        if (shapes)
            shapes[request->feed_count] = tfc_api_shape(signature->inputs[i].dims, signature->inputs[i].rank);
        ends[request->feed_count++] = feed;
    }
    for (int i = 0; i < signature->output_count; i++)
        TFC_TRY(tfc_model_find(model, signature, false, NULL, i, &ends[signature->input_count + i], status));
    return TF_OK;
}

/* Every node as a target. A model's graph no longer changes. */
static tfc_request whole_graph(const tfc_graph *graph) {
    return (tfc_request){.target_count = (int)graph->nodes.count, .targets = graph->nodes.items};
}

void tfc_model_list_ops(tfc_model *model, const char *signature, tfc_op_callback callback, void *context,
                        TF_Status *status) {
    bool is_whole = model && signature && strcmp(signature, "*") == 0;
    const tfc_signature *found = is_whole ? NULL : tfc_model_signature(model, signature, status);
    if (!model || !(found || is_whole) || !has_callback(callback != NULL, status))
        return;
    tfc_region region = {0};
    tfc_request request = whole_graph(tfc_session_graph(model->session));
    tfc_op_counts counts = {0};
    TF_Code code = found ? request_of(model, found, &region, &request, NULL, status) : TF_OK;
    if (code == TF_OK)
        code = tfc_request_count_ops(tfc_session_graph(model->session), &request, &counts, status);
    for (size_t i = 0; code == TF_OK && i < counts.count; i++)
        code = report_op(counts.items[i].type, counts.items[i].uses, callback, context, status);
    tfc_vector_free(&counts);
    tfc_region_free(&region);
}

typedef struct reporter {
    tfc_step_callback callback;
    void *context;
    TFC_VECTOR(uintptr_t) inputs;
    bool failed;
} reporter;

static void report_step(void *context, const tfc_step_report *report) {
    reporter *r = context;
    const tfc_node *node = report->node;
    r->inputs.count = 0;
    for (const tfc_edge *edge = NULL; (edge = tfc_node_next_edge(node, edge));)
        if (edge->from.node && !tfc_vector_push(&r->inputs, (uintptr_t)edge->from.node))
            r->failed = true;
    tfc_step_info step = {(uintptr_t)node, node->name ? node->name : "", node->def->name,       (int)r->inputs.count,
                          r->inputs.items, .start_ns = report->start,    .end_ns = report->end, .flops = report->flops};
    int64_t dims[TFC_MAX_RANK];
    if (node->output_count > 0) {
        const tfc_shape shape = report->outputs->shape;
        for (int i = 0; i < shape.rank; i++)
            dims[i] = TFC_MAX(shape.dims[i], TFC_UNKNOWN); /* A symbol is shown as unknown. */
        step.output = (tfc_port){"", report->outputs->dtype, shape.rank, dims, ""};
    }
    if (!r->failed)
        r->callback(r->context, &step);
}

static void report_graph(reporter *r, const tfc_graph *graph) {
    for (size_t id = 0; id < graph->nodes.count; id++) {
        const tfc_node *node = graph->nodes.items[id];
        if (node)
            report_step(r, &(tfc_step_report){node, node->outputs});
        if (node && node->body)
            report_graph(r, node->body);
    }
}

static TF_Code explain(tfc_model *model, const tfc_signature *signature, tfc_region *region, reporter *r,
                       TF_Status *status) {
    tfc_shape *shapes = tfc_region_new(region, tfc_shape, (size_t)signature->input_count);
    if (!shapes)
        return tfc_out_of_memory(status);
    tfc_request request;
    TFC_TRY(request_of(model, signature, region, &request, shapes, status));
    tfc_graph *plan;
    TFC_TRY(tfc_session_explain(model->session, &request, shapes, &plan, status));
    report_graph(r, plan);
    tfc_graph_release(plan);
    return r->failed ? tfc_out_of_memory(status) : TF_OK;
}

void tfc_model_explain(tfc_model *model, const char *signature, tfc_step_callback callback, void *context,
                       TF_Status *status) {
    const tfc_signature *found = tfc_model_signature(model, signature, status);
    if (!found || !has_callback(callback != NULL, status))
        return;
    tfc_region region = {0};
    reporter r = {callback, context};
    tfc_budget *outer = tfc_budget_enter(model->budget);
    explain(model, found, &region, &r, status);
    tfc_budget_leave(outer, status);
    tfc_vector_free(&r.inputs);
    tfc_region_free(&region);
}

void tfc_model_profile(tfc_model *model, const char *signature, const tfc_value *inputs, int input_count,
                       tfc_value *outputs, int output_count, tfc_step_callback callback, void *context,
                       TF_Status *status) {
    reporter r = {callback, context};
    const tfc_run_options options = {.observe = callback ? report_step : NULL, .context = &r};
    tfc_model_run_with(model, signature, inputs, input_count, outputs, output_count, &options, status);
    tfc_vector_free(&r.inputs);
    if (!r.failed || status->code != TF_OK)
        return;
    tfc_status_set_out_of_memory(status);
    for (int i = 0; i < output_count; i++) {
        TF_DeleteTensor(outputs[i].tensor);
        outputs[i].tensor = NULL;
    }
}
