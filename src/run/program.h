/* A plan as lists of steps. It never changes, and serves every shape and every caller.
 *
 * Each value has a numbered slot. A node that may be dead is tied to a numbered flag, which says whether it ran. */
#pragma once

#include "plan/plan.h"
#include "run/requests.h"

typedef struct tfc_numbers {
    int count;
    int *items;
} tfc_numbers;

typedef enum tfc_step_kind {
    TFC_KERNEL_STEP,
    TFC_IDENTITY_STEP,
    TFC_BRANCH_STEP,
    TFC_MERGE_STEP,
    TFC_LOOP_STEP,
    TFC_EMPTY_STEP, /* It only sets its flag, or ends the life of values that nothing uses. */
} tfc_step_kind;

enum { TFC_NO_FLAG = -1 };

typedef struct tfc_step {
    tfc_step_kind kind;
    const tfc_node *node;
    tfc_numbers sources;   /* The slots of its inputs. */
    int first_output;      /* The slots of the others follow. */
    bool *is_last_use;     /* For each input. */
    tfc_numbers ending;    /* The slots that are done with once it has run. */
    int ending_if_skipped; /* How many of those are done with even if it has not. */

    tfc_numbers gates; /* It runs only if all these flags are set. */
    int flag;          /* Where it says whether it ran, if its gates cannot speak for it. */
    int first_side;    /* Of a branch: the flag of its first output. The others follow. */
    const struct tfc_routine *body;
} tfc_step;

/* The steps of one graph: the plan's own, or a loop's body. */
typedef struct tfc_routine {
    const tfc_graph *graph;
    int step_count;
    tfc_step *steps;
    int first_step;           /* The number of steps[0] in the whole program. */
    int first_slot, end_slot; /* The arguments come first. */
    int end_of_inner_slots;   /* Those of its loops follow its own. */
    int first_next;           /* The slots that hold a loop's next arguments while the old ones are released. */
    tfc_numbers results;
    tfc_numbers held; /* The slots that the results leave full. */
} tfc_routine;

/* A Const, a _Handle, a _Sizes or a _Weight. */
typedef struct tfc_constant_slot {
    const tfc_node *node;
    int slot;
} tfc_constant_slot;

typedef struct tfc_slot_use {
    int last_step;    /* Within its routine. A result's is past the last step. */
    bool is_outside;  /* It is a constant, a feed, or an argument that a loop never changes. */
    bool is_exported; /* A result or a merge takes it, and can tell that it is dead only by an empty slot. */
} tfc_slot_use;

typedef struct tfc_program {
    tfc_refcount refs;
    tfc_plan plan;
    tfc_request request;
    size_t edits; /* Of the user's graph, when it was planned. */

    tfc_region region;
    tfc_routine main;
    TFC_VECTOR(tfc_slot_use) slots;
    TFC_VECTOR(tfc_constant_slot) constants;
    int step_count, flag_count, most_inputs;
    bool has_effects; /* A run that failed half-way cannot be made again. */
    size_t bytes;     /* Roughly what it holds, but for weights. */
} tfc_program;

/* Plans the request. It takes the graph's lock, and the caller sets the floating-point mode. */
TFC_NODISCARD TF_Code tfc_program_new(tfc_graph *graph, const tfc_request *request, tfc_premises premises,
                                      tfc_runtime *runtime, tfc_program **out, TF_Status *status);
tfc_program *tfc_program_retain(tfc_program *program);
/* Takes NULL. */
void tfc_program_release(tfc_program *program);
