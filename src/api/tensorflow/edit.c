/* Changing a finished operation, and what is known of its handles. */
#include "graph/edit.h"

#include "api/handles.h"
#include "format/proto/graph_def.h"
#include "format/proto/registry.h"
#include "graph/user_graph.h"

/* The operation's node, with its graph locked. NULL, with the status set, unless it is one of that graph's. */
static tfc_node *enter_node(TF_Graph *graph, TF_Operation *operation, TF_Status *status) {
    if (!tfc_enter(graph, "graph", status) ||
        tfc_graph_check_node(tfc_graph_of(graph), tfc_node_of(operation), status) != TF_OK)
        return NULL;
    tfc_lock(&tfc_graph_of(graph)->lock);
    return tfc_node_of(operation);
}

void TF_UpdateEdge(TF_Graph *graph, TF_Output new_src, TF_Input dst, TF_Status *status) {
    tfc_node *node = enter_node(graph, dst.oper, status);
    if (!node)
        return;
    tfc_reported(tfc_edit_input(node, dst.index, tfc_output_of(new_src), status));
    tfc_leave_graph(node->graph);
}

void TF_AddWhileInputHack(TF_Graph *graph, TF_Output new_src, TF_Operation *dst, TF_Status *status) {
    tfc_node *node = enter_node(graph, dst, status);
    if (!node)
        return;
    tfc_reported(tfc_edit_add_loop_variable(node, tfc_output_of(new_src), status));
    tfc_leave_graph(node->graph);
}

static void edit_controls(TF_Graph *graph, TF_Operation *op, tfc_node *added) {
    TF_Status unreported = {TF_OK};
    tfc_node *node = enter_node(graph, op, &unreported);
    if (node) {
        tfc_reported(tfc_edit_controls(node, added, &unreported));
        tfc_leave_graph(node->graph);
    }
    tfc_status_clear(&unreported);
}

void TF_AddOperationControlInput(TF_Graph *graph, TF_Operation *op, TF_Operation *input) {
    if (input)
        edit_controls(graph, op, tfc_node_of(input));
}

void TF_RemoveAllControlInputs(TF_Graph *graph, TF_Operation *op) {
    edit_controls(graph, op, NULL);
}

static void edit_attr(TF_Graph *graph, TF_Operation *op, const char *name, const tfc_attr_value *value,
                      TF_Status *status) {
    tfc_node *node = tfc_enter(name, "attribute's name", status) ? enter_node(graph, op, status) : NULL;
    if (!node)
        return;
    tfc_reported(tfc_edit_attr(node, name, value, status));
    tfc_leave_graph(node->graph);
}

void TF_SetAttr(TF_Graph *graph, TF_Operation *op, const char *attr_name, TF_Buffer *attr_value_proto,
                TF_Status *status) {
    tfc_region region = {0};
    tfc_attr_value value;
    if (tfc_decode_attr_value(tfc_buffer_bytes(attr_value_proto), &region, &value, status) == TF_OK)
        edit_attr(graph, op, attr_name, &value, status);
    tfc_region_free(&region);
}

void TF_ClearAttr(TF_Graph *graph, TF_Operation *op, const char *attr_name, TF_Status *status) {
    edit_attr(graph, op, attr_name, NULL, status);
}

void TF_SetRequestedDevice(TF_Graph *graph, TF_Operation *op, const char *device) {
    TF_Status unreported = {TF_OK};
    tfc_node *node = enter_node(graph, op, &unreported);
    if (node) {
        const char *copy = tfc_region_strdup(&node->graph->region, device ? device : "");
        node->device = copy ? copy : node->device;
        tfc_leave_graph(node->graph);
    }
    tfc_status_clear(&unreported);
}

TF_Buffer *TF_GetHandleShapeAndType(TF_Graph *graph, TF_Output output) {
    TF_Status unreported = {TF_OK};
    TF_Buffer *buffer = NULL;
    tfc_node *node = enter_node(graph, output.oper, &unreported);
    if (node && tfc_graph_check_output(node->graph, tfc_output_of(output), &unreported) == TF_OK) {
        const tfc_fact *fact = tfc_output_fact(tfc_output_of(output));
        tfc_text text = {0};
        if (fact->content_dtype != TFC_NO_DTYPE)
            buffer =
                tfc_new_buffer(tfc_encode_handle_data(fact->content_dtype, fact->content_shape, &text, &unreported),
                               &text, &unreported);
    }
    if (node)
        tfc_leave_graph(node->graph);
    tfc_status_clear(&unreported);
    return buffer;
}

void TF_SetHandleShapeAndType(TF_Graph *graph, TF_Output output, const void *proto, size_t proto_len,
                              TF_Status *status) {
    tfc_node *node = enter_node(graph, output.oper, status);
    if (!node)
        return;
    TF_DataType dtype;
    tfc_shape shape;
    if (tfc_graph_check_output(node->graph, tfc_output_of(output), status) == TF_OK &&
        tfc_decode_handle_data(tfc_api_bytes(proto, proto_len), &node->graph->region, &dtype, &shape, status) ==
            TF_OK) {
        node->outputs[output.index].content_dtype = dtype;
        node->outputs[output.index].content_shape = shape;
    }
    tfc_leave_graph(node->graph);
}
