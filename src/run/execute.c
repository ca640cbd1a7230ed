/* The loop over the steps. */
#include "base/os/clock.h"
#include "run/steps.h"

void tfc_release_slots(tfc_slot_list slots) {
    for (int i = 0; i < slots.count; i++)
        tfc_release_tensors(slots.items[i], 1);
}

static bool is_open(const tfc_step *step) {
    for (int i = 0; i < step->gate_count; i++)
        if (!*step->gates[i])
            return false;
    return true;
}

static TF_Code run_observed(tfc_step *step, tfc_run *run) {
    tfc_step_report report = {step->call.node, tfc_nanoseconds()};
    TFC_TRY(step->run(step, run));
    report.end = tfc_nanoseconds();
    report.flops = step->binding.flops;
    if (!step->body && step->run != tfc_run_nothing)
        run->options->observe(run->options->context, &report);
    return TF_OK;
}

static TF_Code run_steps(const tfc_steps *steps, tfc_run *run) {
    bool is_observed = run->options->observe != NULL;
    for (tfc_step *step = steps->items, *end = step + steps->count; step < end; step++) {
        bool is_live = is_open(step);
        if (step->is_live)
            *step->is_live = is_live;
        if (is_live) {
            TFC_TRY(tfc_check_interruption(&run->scope.interruption, &run->status));
            for (int i = 0; i < step->sources.count; i++)
                step->inputs[i] = *step->sources.items[i];
            TFC_TRY(is_observed ? run_observed(step, run) : step->run(step, run));
        } else if (step->sides) {
            memset(step->sides, 0, (size_t)step->call.output_count);
        }
        tfc_release_slots(is_live ? step->releases : step->releases_if_skipped);
    }
    return TF_OK;
}

TF_Code tfc_execute(const tfc_steps *steps, tfc_run *run) {
    TF_Code code = run_steps(steps, run);
    for (size_t i = 0; code != TF_OK && i < steps->slot_count; i++)
        if (steps->is_heap[i])
            tfc_release_tensors(&steps->slots[i], 1);
    return code;
}
