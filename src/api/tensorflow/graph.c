/* TF_Graph: its life, its nodes, its static shapes and its export. */
#include "api/handles.h"
#include "format/proto/graph_def.h"
#include "graph/export.h"
#include "graph/user_graph.h"
#include "run/constant.h"

const char *TF_Version(void) {
    /* Some clients copy a fixed number of bytes from here. */
    static const char version[128] = "2.19.1";
    return version;
}

tfc_graph *tfc_enter_graph(const TF_Graph *graph, TF_Status *status) {
    if (tfc_enter(graph, "graph", status))
        tfc_lock(&tfc_graph_of(graph)->lock);
    return tfc_graph_of(graph);
}

void tfc_leave_graph(tfc_graph *graph) {
    tfc_unlock(&graph->lock);
}

TF_Graph *TF_NewGraph(void) {
    return (TF_Graph *)tfc_user_graph_new();
}

void TF_DeleteGraph(TF_Graph *graph) {
    tfc_graph_release(graph);
}

TF_Operation *TF_GraphOperationByName(TF_Graph *graph, const char *oper_name) {
    tfc_graph *g = tfc_graph_of(graph);
    if (!g || !oper_name)
        return NULL;
    tfc_lock(&g->lock);
    tfc_node *node = tfc_graph_find_node(g, tfc_bytes_of(oper_name));
    tfc_unlock(&g->lock);
    return tfc_api_operation(node);
}

TF_Operation *TF_GraphNextOperation(TF_Graph *graph, size_t *pos) {
    tfc_graph *g = tfc_graph_of(graph);
    if (!g)
        return NULL;
    tfc_lock(&g->lock);
    tfc_node *node = *pos < g->nodes.count ? g->nodes.items[(*pos)++] : NULL;
    tfc_unlock(&g->lock);
    return tfc_api_operation(node);
}

void TF_GraphToGraphDef(TF_Graph *graph, TF_Buffer *output_graph_def, TF_Status *status) {
    tfc_graph *g = tfc_enter_graph(graph, status);
    if (!g)
        return;
    tfc_region region = {0};
    tfc_text text = {0};
    tfc_graph_def def;
    if (tfc_graph_export(g, &region, &def, status) == TF_OK)
        tfc_fill_buffer(tfc_encode_graph_def(&def, &text, status), &text, output_graph_def, status);
    tfc_region_free(&region);
    tfc_leave_graph(g);
}

void TF_GraphVersions(TF_Graph *graph, TF_Buffer *output_version_def, TF_Status *status) {
    tfc_graph *g = tfc_enter_graph(graph, status);
    if (!g)
        return;
    tfc_text text = {0};
    tfc_fill_buffer(tfc_encode_versions(&g->versions, &text, status), &text, output_version_def, status);
    tfc_leave_graph(g);
}

void TF_GraphGetOpDef(TF_Graph *graph, const char *op_name, TF_Buffer *output_op_def, TF_Status *status) {
    const tfc_op_def *def;
    tfc_text text = {0};
    if (tfc_enter(graph, "graph", status) && tfc_enter(op_name, "op's name", status) &&
        tfc_check_public_type(op_name, status) == TF_OK &&
        tfc_library_find_signature(tfc_graph_of(graph)->library, op_name, &def, status) == TF_OK)
        tfc_fill_buffer(tfc_encode_op_def(def, &text, status), &text, output_op_def, status);
}

/* Unknown after a failure. The dimensions last as long as the graph. */
static tfc_shape static_shape(TF_Graph *graph, TF_Output output, TF_Status *status) {
    tfc_shape shape = TFC_UNKNOWN_SHAPE;
    tfc_graph *g = tfc_enter_graph(graph, status);
    if (!g)
        return shape;
    if (tfc_graph_check_output(g, tfc_output_of(output), status) == TF_OK)
        shape = tfc_output_fact(tfc_output_of(output))->shape;
    tfc_leave_graph(g);
    return shape;
}

int TF_GraphGetTensorNumDims(TF_Graph *graph, TF_Output output, TF_Status *status) {
    return static_shape(graph, output, status).rank;
}

void TF_GraphGetTensorShape(TF_Graph *graph, TF_Output output, int64_t *dims, int num_dims, TF_Status *status) {
    tfc_shape shape = static_shape(graph, output, status);
    if (status->code == TF_OK && num_dims != shape.rank)
        tfc_status_set(status, TF_INVALID_ARGUMENT, "the rank is %d, not %d", shape.rank, num_dims);
    else if (shape.rank > 0)
        memcpy(dims, shape.dims, (size_t)shape.rank * sizeof *dims);
}

void TF_GraphSetTensorShape(TF_Graph *graph, TF_Output output, const int64_t *dims, int num_dims, TF_Status *status) {
    tfc_graph *g = tfc_enter_graph(graph, status);
    if (!g)
        return;
    if (tfc_graph_check_output(g, tfc_output_of(output), status) == TF_OK &&
        tfc_output_refine_shape(tfc_output_of(output), tfc_api_shape(dims, num_dims), status) != TF_OK)
        tfc_blame_node(tfc_node_of(output.oper), status);
    tfc_leave_graph(g);
}

unsigned char TF_TryEvaluateConstant(TF_Graph *graph, TF_Output output, TF_Tensor **result, TF_Status *status) {
    tfc_tensor *value = NULL;
    *result = NULL;
    return tfc_enter(graph, "graph", status) &&
           tfc_evaluate_constant(tfc_graph_of(graph), tfc_output_of(output), &value, status) == TF_OK && value &&
           tfc_api_tensor(value, result, status) == TF_OK;
}
