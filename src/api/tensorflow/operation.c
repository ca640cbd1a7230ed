/* Inspecting a TF_Operation and its edges. A null operation has no name, inputs or outputs. */
#include "api/handles.h"
#include "format/proto/graph_def.h"
#include "graph/add_node.h"
#include "graph/export.h"

const char *TF_OperationName(TF_Operation *oper) {
    return oper ? tfc_node_of(oper)->name : NULL;
}

const char *TF_OperationOpType(TF_Operation *oper) {
    return oper ? tfc_node_of(oper)->def->name : NULL;
}

const char *TF_OperationDevice(TF_Operation *oper) {
    return oper ? tfc_node_of(oper)->device : NULL;
}

void TF_OperationToNodeDef(TF_Operation *oper, TF_Buffer *output_node_def, TF_Status *status) {
    if (!tfc_enter(oper, "operation", status))
        return;
    tfc_node *node = tfc_node_of(oper);
    tfc_region region = {0};
    tfc_text text = {0};
    tfc_node_def def;
    tfc_lock(&node->graph->lock);
    if (tfc_node_export(node, &region, &def, status) == TF_OK)
        tfc_fill_buffer(tfc_encode_node_def(&def, &text, status), &text, output_node_def, status);
    tfc_unlock(&node->graph->lock);
    tfc_region_free(&region);
}

int TF_OperationNumInputs(TF_Operation *oper) {
    return oper ? tfc_node_of(oper)->input_count : 0;
}

int TF_OperationNumOutputs(TF_Operation *oper) {
    return oper ? tfc_node_of(oper)->output_count : 0;
}

static bool has_input(TF_Input input) {
    return input.index >= 0 && input.index < TF_OperationNumInputs(input.oper);
}

static TF_DataType api_type(TF_DataType dtype, bool is_ref) {
    return (TF_DataType)(dtype + (is_ref ? TFC_REF_TYPE_OFFSET : 0));
}

TF_DataType TF_OperationInputType(TF_Input oper_in) {
    if (!has_input(oper_in))
        return TFC_NO_DTYPE;
    const tfc_node *node = tfc_node_of(oper_in.oper);
    const tfc_arg_def *arg = tfc_node_arg_at(node, node->def->inputs, &oper_in.index);
    return api_type(tfc_arg_type(arg, node->attrs, oper_in.index), arg->is_ref);
}

TF_DataType TF_OperationOutputType(TF_Output oper_out) {
    if (oper_out.index < 0 || oper_out.index >= TF_OperationNumOutputs(oper_out.oper))
        return TFC_NO_DTYPE;
    const tfc_fact *fact = tfc_output_fact(tfc_output_of(oper_out));
    return api_type(fact->dtype, fact->is_ref);
}

TF_Output TF_OperationInput(TF_Input oper_in) {
    if (!has_input(oper_in))
        return (TF_Output){NULL, -1};
    return tfc_api_output(tfc_node_input(tfc_node_of(oper_in.oper), oper_in.index));
}

void TF_OperationAllInputs(TF_Operation *oper, TF_Output *inputs, int max_inputs) {
    for (int i = 0; i < max_inputs && i < TF_OperationNumInputs(oper); i++)
        inputs[i] = TF_OperationInput((TF_Input){oper, i});
}

static int list_length(TF_Operation *oper, bool of_input, const char *name, TF_Status *status) {
    if (!tfc_enter(oper, "operation", status) || !tfc_enter(name, "argument's name", status))
        return -1;
    return tfc_api_arg_length(tfc_node_of(oper)->def, tfc_node_of(oper)->attrs, of_input, name, status);
}

int tfc_api_arg_length(const tfc_op_def *def, tfc_attrs attrs, bool of_input, const char *name, TF_Status *status) {
    const tfc_arg_def *arg = of_input ? tfc_find_arg(def->inputs, def->input_count, tfc_bytes_of(name))
                                      : tfc_find_arg(def->outputs, def->output_count, tfc_bytes_of(name));
    const char *length_attr = !arg ? NULL : arg->number_attr ? arg->number_attr : arg->type_list_attr;
    if (!arg)
        tfc_status_set(status, TF_INVALID_ARGUMENT, "%s has no %s '%s'", def->name, of_input ? "input" : "output",
                       name);
    else if (length_attr && !tfc_attr_find(attrs, length_attr))
        tfc_status_set(status, TF_NOT_FOUND, "the length of '%s' needs attribute '%s'", name, length_attr);
    else
        return (int)tfc_arg_length(arg, attrs);
    return -1;
}

int TF_OperationInputListLength(TF_Operation *oper, const char *arg_name, TF_Status *status) {
    return list_length(oper, true, arg_name, status);
}

int TF_OperationOutputListLength(TF_Operation *oper, const char *arg_name, TF_Status *status) {
    return list_length(oper, false, arg_name, status);
}

static const tfc_edge *next_use(tfc_output from, const tfc_edge *use) {
    return !use && from.index == TFC_CONTROL ? from.node->newest_control_use : tfc_next_use(from, use);
}

static int count_uses(tfc_output from) {
    int count = 0;
    for (const tfc_edge *use = NULL; (use = next_use(from, use));)
        count++;
    return count;
}

/* Writes the oldest `most` edges that leave an output, as inputs or as operations, and counts them all. */
static int list_uses(tfc_output from, TF_Input *inputs, TF_Operation **operations, int most) {
    if (!from.node)
        return 0;
    tfc_lock(&from.node->graph->lock);
    int count = count_uses(from), place = count;
    for (const tfc_edge *use = NULL; (use = next_use(from, use));) {
        if (--place >= most)
            continue;
        if (inputs)
            inputs[place] = (TF_Input){tfc_api_operation(use->to), use->input};
        if (operations)
            operations[place] = tfc_api_operation(use->to);
    }
    tfc_unlock(&from.node->graph->lock);
    return count;
}

int TF_OperationOutputNumConsumers(TF_Output oper_out) {
    return TF_OperationOutputConsumers(oper_out, NULL, 0);
}

int TF_OperationOutputConsumers(TF_Output oper_out, TF_Input *consumers, int max_consumers) {
    return oper_out.index < 0 ? 0 : list_uses(tfc_output_of(oper_out), consumers, NULL, max_consumers);
}

int TF_OperationNumControlOutputs(TF_Operation *oper) {
    return TF_OperationGetControlOutputs(oper, NULL, 0);
}

int TF_OperationGetControlOutputs(TF_Operation *oper, TF_Operation **control_outputs, int max_control_outputs) {
    return list_uses((tfc_output){tfc_node_of(oper), TFC_CONTROL}, NULL, control_outputs, max_control_outputs);
}

int TF_OperationNumControlInputs(TF_Operation *oper) {
    return TF_OperationGetControlInputs(oper, NULL, 0);
}

int TF_OperationGetControlInputs(TF_Operation *oper, TF_Operation **control_inputs, int max_control_inputs) {
    int count = 0;
    for (const tfc_edge *edge = oper ? tfc_node_of(oper)->controls : NULL; edge; edge = edge->next_control, count++)
        if (count < max_control_inputs)
            control_inputs[count] = tfc_api_operation(edge->from.node);
    return count;
}
