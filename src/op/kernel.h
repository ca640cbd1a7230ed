/* What a kernel works with. On failure it just returns: the engine frees the outputs and the scratch memory. */
#pragma once

#include "base/os/clock.h"
#include "ir/graph.h"
#include "op/function_service.h"
#include "op/runtime.h"

/* What ends a run early. All zeros is nothing. */
typedef struct tfc_interruption {
    const atomic_bool *is_cancelled;
    int64_t deadline; /* By tfc_nanoseconds. */
} tfc_interruption;

/* TF_CANCELLED or TF_DEADLINE_EXCEEDED if the run should stop. The engine asks before each step. */
TFC_NODISCARD static inline TF_Code tfc_check_interruption(const tfc_interruption *interruption, TF_Status *status) {
    if (interruption->is_cancelled && atomic_load_explicit(interruption->is_cancelled, memory_order_relaxed))
        return tfc_fail(status, TF_CANCELLED, "the session was closed during the run");
    if (interruption->deadline && tfc_nanoseconds() > interruption->deadline)
        return tfc_fail(status, TF_DEADLINE_EXCEEDED, "the run took longer than its timeout");
    return TF_OK;
}

typedef struct tfc_call {
    const tfc_node *node;
    tfc_attrs attrs;   /* A look-up compares names. Ops that models wait for read theirs in `prepare`. */
    const void *data;  /* The op's. */
    const void *state; /* From `prepare`. */
    int input_count, output_count;
    const tfc_tensor *const *in; /* To store one, use tfc_tensor_keep. */
    tfc_tensor **out;            /* Allocated and uninitialised; NULL for an op that makes its outputs. */
    const tfc_fact *out_facts;   /* What the shape function said. */
    const bool *is_last_use;     /* For each input; may be NULL. */

    const tfc_isa *isa;
    tfc_pool *pool;
    tfc_runtime *runtime;
    tfc_resource_store *run_resources;     /* Emptied when the run ends. */
    tfc_region *scratch;                   /* Reset when the kernel returns. */
    const tfc_interruption *interruption;  /* For a kernel that may wait, or take long over small inputs. */
    const tfc_function_service *functions; /* See tfc_call_function. */
    TF_Status *status;
} tfc_call;

/* Uninitialised, aligned memory until the kernel returns. NULL has set the status to TF_RESOURCE_EXHAUSTED. */
TFC_NODISCARD void *tfc_scratch(const tfc_call *k, size_t count, size_t size);
/* The same for a tensor, which is released when the kernel returns. */
TFC_NODISCARD TF_Code tfc_scratch_tensor(const tfc_call *k, TF_DataType dtype, tfc_shape shape, tfc_tensor **out);
/* The elements of an integer input as int64, converted into scratch memory if need be. NULL as for tfc_scratch. */
TFC_NODISCARD const int64_t *tfc_input_indices(const tfc_call *k, int input);

/* Runs a function as a part of this run, with its timeout, cancellation and limits. Hold no lock meanwhile. */
TFC_NODISCARD static inline TF_Code tfc_call_function(const tfc_call *k, const tfc_invocation *invocation) {
    return k->functions->run(k->functions->calls, invocation, k->interruption, k->status);
}

/* ---- For ops that make their outputs. They may also store a reference of their own in k->out. ---- */

/* Allocates k->out[output], of the type that the signature gives it. */
TFC_NODISCARD TF_Code tfc_new_output(const tfc_call *k, int output, tfc_shape shape);
/* Shares an existing tensor. */
TFC_NODISCARD TF_Code tfc_share_output(const tfc_call *k, int output, const tfc_tensor *tensor);
/* Makes the output a writable tensor with the input's contents: the input itself if nothing else will look at it again,
 * otherwise a copy. This is what makes appending to a list in a loop take constant time. */
TFC_NODISCARD TF_Code tfc_reuse_input(const tfc_call *k, int input, int output);

/* ---- Resources ---- */

/* The resource that a handle or a reference input leads to, borrowed until the kernel returns. TF_INVALID_ARGUMENT if
 * it is not of that class. `resource` is the address of a pointer to the class's type. */
TFC_NODISCARD TF_Code tfc_input_resource(const tfc_call *k, int input, const tfc_object_class *class_, void *resource);
