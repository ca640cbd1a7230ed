/* The working memory of one caller. Its one arena serves any binding, grows to the largest that it meets, and shrinks
 * again once runs have stopped needing that much. */
#pragma once

#include "base/memory/recycler.h"
#include "run/binding.h"
#include "run/session.h"

/* The op of a step that is bound as it runs, and the inputs that it is good for. */
typedef struct tfc_late_op {
    tfc_region region;
    const tfc_fact *inputs; /* NULL while there is none to reuse. */
    tfc_bound_op op;
} tfc_late_op;

struct tfc_frame {
    struct tfc_frame *next; /* For its holder's list. */
    tfc_binding *binding;   /* The one that the tables are set up for, or NULL. */

    char *memory; /* It holds the tables and the arena. */
    size_t capacity;
    /* The slot of a constant or an arena value always holds its tensor. That of a heap value is filled by its step and
     * emptied after its last use, and stays empty if the value is dead. */
    tfc_tensor **slots;
    tfc_tensor *headers; /* By slot, for the feeds and the arena's values. */
    bool *flags;
    tfc_late_op *late_ops;
    const tfc_tensor **inputs; /* Of the present step. */

    tfc_recycler recycler;
    tfc_run_scope scope;
    tfc_call call;
    TF_Status status;
    const tfc_run_options *options;

    size_t recent_need; /* The most memory that a run has needed since the last review. */
    int recent_runs;
};

/* Sets the frame up for a binding, which it retains. */
TFC_NODISCARD TF_Code tfc_frame_load(tfc_frame *frame, tfc_binding *binding, TF_Status *status);
/* Gives back all that it holds. */
void tfc_frame_empty(tfc_frame *frame);
/* Counts a run, and now and then gives back what recent runs have not needed. */
void tfc_frame_review(tfc_frame *frame);

/* As tfc_session_run, for inputs that fit the binding. The caller is a user of its lease, and has set `options`, the
 * scope's interruption and functions, and the floating-point mode. */
TFC_NODISCARD TF_Code tfc_frame_run(tfc_frame *frame, const tfc_tensor *const *inputs, tfc_tensor **outputs,
                                    TF_Status *status);
