/* A program made ready for one set of feed shapes and one lease of weights: the size of each value, the state of each
 * kernel, and where everything lives. It never changes, and serves every caller. It owns no weights and no arena. */
#pragma once

#include "op/evaluate.h"
#include "run/program.h"

typedef enum tfc_home {
    TFC_IN_HEAP,  /* A counted tensor that its step makes, and that is released after its last use. */
    TFC_IN_ARENA, /* At a fixed offset. */
    TFC_OUTSIDE,  /* It outlasts the steps of its routine. */
} tfc_home;

typedef struct tfc_place {
    tfc_home home;
    union {
        size_t offset;              /* In the arena. */
        const tfc_tensor *constant; /* Outside. NULL for an argument. */
    };
} tfc_place;

/* When a kernel's step is bound. */
typedef enum tfc_readiness {
    TFC_BOUND_LATE, /* As it runs, because its shapes depend on data. */
    TFC_BOUND,
    TFC_DONE, /* Its outputs are there without it: they are views in the arena, or follow from shapes. */
} tfc_readiness;

typedef struct tfc_bound_step {
    tfc_readiness readiness;
    bool is_dead;       /* No run with these shapes reaches it. */
    bool checks_shapes; /* Later steps rely on shapes that this one finds only as it runs. */
    int late_index;     /* Among the steps that are bound late. */
    tfc_bound_op op;
} tfc_bound_step;

typedef struct tfc_binding {
    tfc_refcount refs;
    tfc_program *program;
    tfc_lease *lease; /* Only one of its users may run the binding. */
    tfc_region region;
    tfc_fact *facts;                            /* By slot. The feeds come first. */
    tfc_place *places;                          /* By slot. */
    tfc_bound_step *steps;                      /* By number. */
    struct tfc_reader_count **unpacked_readers; /* By slot, under reduced precision: see run/weight_readers.h. */
    int late_count;
    size_t arena_size;
    size_t bytes; /* Roughly what it holds itself. */
} tfc_binding;

/* The caller is a user of the lease. `sizes` has the value of each of the plan's symbols. */
TFC_NODISCARD TF_Code tfc_binding_new(tfc_program *program, tfc_lease *lease, const tfc_shape *feeds,
                                      const int64_t *sizes, tfc_runtime *runtime, tfc_binding **out, TF_Status *status);
tfc_binding *tfc_binding_retain(tfc_binding *binding);
/* Takes NULL. */
void tfc_binding_release(tfc_binding *binding);

/* Whether the inputs have the types and shapes that it is for. */
static inline bool tfc_binding_fits(const tfc_binding *binding, const tfc_tensor *const *inputs) {
    for (int i = 0; i < binding->program->request.feed_count; i++)
        if (inputs[i]->dtype != binding->facts[i].dtype || !tfc_shape_equal(inputs[i]->shape, binding->facts[i].shape))
            return false;
    return true;
}

/* The last part of tfc_binding_new: gives a place to each value that a step makes. */
TFC_NODISCARD TF_Code tfc_lay_out(tfc_binding *binding, TF_Status *status);
