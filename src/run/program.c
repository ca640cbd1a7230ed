#include "run/program.h"

static TF_Code build(tfc_program *program, tfc_runtime *runtime, TF_Status *status) {
    tfc_layout layout;
    TFC_TRY(tfc_lay_out(program->graph, runtime, &program->region, &layout, status));
    program->feeds = tfc_region_new(&program->region, tfc_tensor, (size_t)program->graph->arguments->output_count);
    if (!program->feeds)
        return tfc_out_of_memory(status);
    char *arena = tfc_region_buffer(&program->region, layout.arena_size, 1);
    if (!arena)
        return tfc_fail(status, TF_RESOURCE_EXHAUSTED, "out of memory for the %zu bytes of a run's intermediate values",
                        layout.arena_size);
    return tfc_compile(program->graph, &layout, arena, &program->run, &program->region, &program->steps, status);
}

TF_Code tfc_program_new(tfc_graph *graph, tfc_runtime *runtime, tfc_program **out, TF_Status *status) {
    tfc_program *program = tfc_calloc(1, sizeof *program);
    if (!program)
        return tfc_out_of_memory(status);
    program->graph = tfc_graph_retain(graph);
    program->run.scope = tfc_run_scope_of(runtime);
    TF_Code code = build(program, runtime, status);
    if (code != TF_OK) {
        tfc_program_free(program);
        return code;
    }
    *out = program;
    return TF_OK;
}

void tfc_program_free(tfc_program *program) {
    if (!program)
        return;
    tfc_run_scope_free(&program->run.scope);
    tfc_region_free(&program->region);
    tfc_recycler_drain(&program->recycler);
    tfc_graph_release(program->graph);
    tfc_free(program);
}

static TF_Code collect(tfc_program *program, const tfc_request *request, tfc_tensor **outputs) {
    const tfc_run_options *options = program->run.options;
    for (int i = 0; i < request->fetch_count; i++) {
        const tfc_tensor *value = *program->steps.results.items[i];
        if (!value)
            return tfc_fail(&program->run.status, TF_INVALID_ARGUMENT,
                            "'%s:%d' has no value, because it is in a branch that was not taken",
                            request->fetches[i].node->name, request->fetches[i].index);
        if (options->deliver)
            TFC_TRY(options->deliver(options->context, i, value, &program->run.status));
        else
            outputs[i] = tfc_tensor_retain(value);
    }
    return TF_OK;
}

static TF_Code run(tfc_program *program, const tfc_request *request, tfc_tensor **outputs) {
    TFC_TRY(tfc_execute(&program->steps, &program->run));
    TF_Code code = collect(program, request, outputs);
    tfc_release_slots(program->steps.held);
    for (int i = 0; code == TF_OK && !program->run.options->deliver && i < request->fetch_count; i++)
        code = tfc_tensor_unshare(&outputs[i], &program->run.status);
    return code;
}

TF_Code tfc_program_run(tfc_program *program, const tfc_request *request, const tfc_tensor *const *inputs,
                        tfc_tensor **outputs, TF_Status *status) {
    for (int i = 0; i < request->feed_count; i++) {
        program->feeds[i] = tfc_borrowed_tensor(inputs[i]->dtype, inputs[i]->shape, inputs[i]->data);
        program->steps.slots[i] = &program->feeds[i];
    }
    tfc_recycler *outer = tfc_recycler_install(&program->recycler);
    TF_Code code = run(program, request, outputs);
    if (program->run.scope.resources.by_name.capacity > 0)
        tfc_store_clear(&program->run.scope.resources);
    tfc_recycler_install(outer);
    if (code != TF_OK) {
        if (outputs)
            tfc_release_tensors(outputs, (size_t)request->fetch_count);
        tfc_status_clear(status);
        *status = program->run.status;
        program->run.status = (TF_Status){0};
    }
    return code;
}
