/* A graph as a flat list of steps, with all the pointers that they need worked out. It serves one run at a time.
 *
 * Each value has a slot. That of a constant or an arena value always holds its tensor. That of a heap value is filled
 * by its step and emptied after its last use, and stays empty if the value is dead. */
#pragma once

#include "plan/memory/layout.h"
#include "run/session.h"

typedef tfc_tensor *tfc_slot;

typedef struct tfc_slot_list {
    int count;
    tfc_slot **items;
} tfc_slot_list;

/* What all the steps of a run share. */
typedef struct tfc_run {
    tfc_run_scope scope;
    TF_Status status;
    const tfc_run_options *options;
} tfc_run;

/* The binding of a node that is bound when it runs, and the inputs that it is good for. */
typedef struct tfc_late_binding {
    tfc_region region, spare;
    const tfc_fact *inputs; /* NULL while there is none to reuse. */
} tfc_late_binding;

typedef struct tfc_step tfc_step;
typedef TF_Code (*tfc_step_function)(tfc_step *step, tfc_run *run);

struct tfc_step {
    tfc_step_function run;
    int gate_count;
    const bool **gates; /* It runs only if all are true. */
    bool *is_live;      /* Where it says whether it ran, if its gates cannot speak for it; otherwise NULL. */
    tfc_slot_list sources, releases, releases_if_skipped;
    const tfc_tensor **inputs; /* Filled from the sources, and seen as call.in. */
    tfc_call call;
    tfc_binding binding;
    bool checks_shapes; /* Later steps rely on shapes that this one finds only as it runs. */

    tfc_late_binding *late;
    bool *sides; /* Of a branch: whether each is live. */
    struct tfc_steps *body;
};

typedef struct tfc_steps {
    const tfc_graph *graph;
    size_t count;
    tfc_step *items;
    size_t slot_count;
    tfc_slot *slots; /* The arguments come first. */
    bool *is_heap;   /* For each slot. */
    tfc_slot_list results;
    tfc_slot_list held; /* The heap slots that the results leave full. */
    tfc_tensor **next;  /* Room for the arguments of a loop's next iteration. */
} tfc_steps;

/* All of it lives in `region`, and works in the layout's size of memory at `arena`. */
TFC_NODISCARD TF_Code tfc_compile(const tfc_graph *graph, const tfc_layout *layout, char *arena, tfc_run *run,
                                  tfc_region *region, tfc_steps *out, TF_Status *status);

/* The arguments' slots must be full. On success the caller reads the results and then calls tfc_release_slots on
 * steps->held. After a failure, which is in run->status, every heap slot is empty. */
TFC_NODISCARD TF_Code tfc_execute(const tfc_steps *steps, tfc_run *run);
void tfc_release_slots(tfc_slot_list slots);

/* ---- The kinds of step ---- */

TF_Code tfc_run_bound(tfc_step *step, tfc_run *run);
TF_Code tfc_run_unbound(tfc_step *step, tfc_run *run);
TF_Code tfc_run_identity(tfc_step *step, tfc_run *run);
TF_Code tfc_run_nothing(tfc_step *step, tfc_run *run);
TF_Code tfc_run_branch(tfc_step *step, tfc_run *run);
TF_Code tfc_run_merge(tfc_step *step, tfc_run *run);
TF_Code tfc_run_loop(tfc_step *step, tfc_run *run);
