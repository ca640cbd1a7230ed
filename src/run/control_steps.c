/* The steps of control flow. They pass tensors on without copying: the layout has put those on the heap. */
#include "plan/forms.h"
#include "run/steps.h"

TF_Code tfc_run_nothing(tfc_step *step, tfc_run *run) {
    (void)step;
    (void)run;
    return TF_OK;
}

TF_Code tfc_run_identity(tfc_step *step, tfc_run *run) {
    (void)run;
    step->call.out[0] = tfc_tensor_retain(step->inputs[0]);
    return TF_OK;
}

TF_Code tfc_run_branch(tfc_step *step, tfc_run *run) {
    const tfc_node *node = step->call.node;
    if (step->inputs[0]->shape.rank != 0)
        return tfc_fail(&run->status, TF_INVALID_ARGUMENT, "node '%s' needs a scalar to choose a branch, but has %s",
                        node->name, TFC_SHAPE_TEXT(step->inputs[0]->shape));
    int taken = tfc_branch_taken(node, step->inputs[0]);
    for (int i = 0; i < node->output_count; i++)
        step->sides[i] = i == taken;
    return TF_OK;
}

TF_Code tfc_run_merge(tfc_step *step, tfc_run *run) {
    int32_t live = 0;
    while (live < step->call.input_count && !step->inputs[live])
        live++;
    if (step->is_live)
        *step->is_live = live < step->call.input_count;
    if (live == step->call.input_count)
        return TF_OK;
    step->call.out[0] = tfc_tensor_retain(step->inputs[live]);
    return tfc_tensor_from(TF_INT32, TFC_SCALAR, &live, &step->call.out[1], &run->status);
}

static TF_Code report_dead_value(const tfc_step *loop, int result, tfc_run *run) {
    return tfc_fail(&run->status, TF_INVALID_ARGUMENT, "loop '%s' needs '%s', which is in a branch that was not taken",
                    loop->call.node->name, tfc_node_input(loop->body->graph->results, result).node->name);
}

/* Moves the next values into the arguments' slots. */
static TF_Code advance(const tfc_step *loop, tfc_run *run) {
    const tfc_steps *body = loop->body;
    int first = loop->call.output_count + 1, count = loop->call.input_count;
    for (int i = 0; i < count; i++)
        if (!*body->results.items[first + i])
            return report_dead_value(loop, first + i, run);
    for (int i = 0; i < count; i++)
        if (body->is_heap[i])
            body->next[i] = tfc_tensor_retain(*body->results.items[first + i]);
    tfc_release_slots(body->held);
    for (int i = 0; i < count; i++)
        if (body->is_heap[i])
            body->slots[i] = body->next[i];
    return TF_OK;
}

static TF_Code take_exits(const tfc_step *loop, tfc_run *run) {
    for (int i = 0; i < loop->call.output_count; i++) {
        const tfc_tensor *exit = *loop->body->results.items[i];
        if (!exit)
            return report_dead_value(loop, i, run);
        TFC_TRY(tfc_tensor_keep(exit, &loop->call.out[i], &run->status));
    }
    return TF_OK;
}

static TF_Code iterate(const tfc_step *loop, tfc_run *run) {
    for (;;) {
        TFC_TRY(tfc_execute(loop->body, run));
        const tfc_tensor *again = *loop->body->results.items[loop->call.output_count];
        if (!again || !*(const bool *)again->data)
            return take_exits(loop, run);
        TFC_TRY(advance(loop, run));
    }
}

TF_Code tfc_run_loop(tfc_step *step, tfc_run *run) {
    const tfc_steps *body = step->body;
    for (int i = 0; i < step->call.input_count; i++) {
        body->slots[i] = body->is_heap[i] ? tfc_tensor_retain(step->inputs[i]) : (tfc_tensor *)step->inputs[i];
        if (body->is_heap[i] && step->call.is_last_use[i]) /* So that the body may change it in place. */
            tfc_release_tensors(step->sources.items[i], 1);
    }
    TF_Code code = iterate(step, run);
    tfc_release_slots(body->held);
    return code;
}
