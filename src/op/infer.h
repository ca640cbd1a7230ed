/* What shape and prepare functions work with. All that they allocate comes from c->region, and needs no freeing. */
#pragma once

#include "ir/graph.h"
#include "ir/symbols.h"
#include "op/runtime.h"
#include "tensor/packing.h"

/* An output that is a stretch of an input's bytes. */
typedef struct tfc_view {
    int input;
    size_t offset;
} tfc_view;

/* An input that is all of a stretch of output 0. */
typedef struct tfc_part {
    struct tfc_part *next;
    int input;
    size_t offset;
} tfc_part;

typedef struct tfc_infer {
    const tfc_node *node;
    tfc_attrs attrs;
    const void *data; /* The op's. */
    int input_count, output_count;
    const tfc_fact *in; /* Read values through tfc_input_value and its kin, which note the dependence. */
    tfc_fact *out;      /* They start with their types and nothing else. */
    tfc_region *region;
    TF_Status *status;
    /* True in a user's graph. There an op reports the shapes that attributes declare, as TensorFlow does. A plan relies
     * on shapes, so it is told only those that no run can contradict. */
    bool trusts_declarations;
    tfc_symbols *symbols; /* NULL unless a dimension may be a symbol. */

    /* For `prepare` only. */
    tfc_runtime *runtime;
    const void *state; /* Handed to the kernel. See tfc_new_state. */
    double flops;      /* Optional: the work of one run, for profiles. */

    /* For the engine. */
    tfc_view *views;
    tfc_part *parts;
    bool *is_packed; /* For each input; NULL if none is. */
    bool used_varying_value, missed_value;
} tfc_infer;

/* ---- Inputs ---- */

static inline tfc_shape tfc_input_shape(const tfc_infer *c, int input) {
    return c->in[input].shape;
}

/* The whole value, or NULL while it is unknown. Asking makes a step bind again on each run unless the input is a
 * constant, so ask for axes and sizes, not for data. Check the input's rank or count before reading it. */
const tfc_tensor *tfc_input_value(tfc_infer *c, int input);
/* The value if it is a small constant, otherwise NULL, with no such cost. */
static inline const tfc_tensor *tfc_input_constant(const tfc_infer *c, int input) {
    return c->in[input].is_constant ? c->in[input].value : NULL;
}

/* All the elements of an integer input, or *values = NULL while they are unknown. The caller may change them. */
TFC_NODISCARD TF_Code tfc_input_ints(tfc_infer *c, int input, int64_t **values);
/* The same for a partly known input, whose elements are sizes as in ir/symbols.h. NULL while none is known. */
TFC_NODISCARD TF_Code tfc_input_sizes(tfc_infer *c, int input, int64_t **sizes);
/* An input that must have exactly one element. *value is untouched, and *known false, while it is unknown. */
TFC_NODISCARD TF_Code tfc_input_int(tfc_infer *c, int input, int64_t *value, bool *known);
/* The shape that a vector of integers spells, as far as it is known. A negative element is an error. */
TFC_NODISCARD TF_Code tfc_input_as_shape(tfc_infer *c, int input, tfc_shape *out);
/* The same, where -1 stands for an unknown dimension, and a scalar -1 for an unknown rank. */
TFC_NODISCARD TF_Code tfc_input_as_partial_shape(tfc_infer *c, int input, tfc_shape *out);

/* ---- Checks. What is unknown passes. ---- */

/* Fails unless the input has a rank in [least, most]. The message names the argument. */
TFC_NODISCARD TF_Code tfc_require_rank_in(tfc_infer *c, int input, int least, int most);
TFC_NODISCARD TF_Code tfc_require_rank(tfc_infer *c, int input, int rank);
TFC_NODISCARD TF_Code tfc_require_min_rank(tfc_infer *c, int input, int rank);
/* Inputs [first, first + count). */
TFC_NODISCARD TF_Code tfc_require_scalars(tfc_infer *c, int first, int count);
/* Requires the rank, and gives the shape with that many dimensions even if the rank was unknown. */
TFC_NODISCARD TF_Code tfc_input_with_rank(tfc_infer *c, int input, int rank, tfc_shape *out);
/* Turns an axis in [-rank, rank) into one in [0, rank). */
TFC_NODISCARD TF_Code tfc_resolve_axis(int64_t axis, int rank, int *out, TF_Status *status);

/* Wraps a check that TensorFlow leaves to the kernel, so that a graph that fails it can still be built. */
TFC_NODISCARD static inline TF_Code tfc_when_run(tfc_infer *c, TF_Code check) {
    return c->trusts_declarations ? tfc_forgive(check, c->status) : check;
}

/* ---- Arithmetic on partial shapes ---- */

/* All that either knows; an error if they disagree. `out` may be one of the operands. */
TFC_NODISCARD TF_Code tfc_merge_dims(tfc_infer *c, int64_t a, int64_t b, int64_t *out);
TFC_NODISCARD TF_Code tfc_merge_shapes(tfc_infer *c, tfc_shape a, tfc_shape b, tfc_shape *out);
/* What both know. */
TFC_NODISCARD TF_Code tfc_relax_shapes(tfc_infer *c, tfc_shape a, tfc_shape b, tfc_shape *out);
/* The same for a tensor's shape and content. *fact keeps its type, and loses any value. */
TFC_NODISCARD TF_Code tfc_relax_fact(tfc_infer *c, tfc_fact *fact, const tfc_fact *other);
/* The same for a loop's variable. It sets *changed if the fact has lost anything but its value. */
TFC_NODISCARD TF_Code tfc_settle_fact(tfc_infer *c, tfc_fact *fact, const tfc_fact *other, bool *changed);
TFC_NODISCARD TF_Code tfc_concat_shapes(tfc_infer *c, tfc_shape a, tfc_shape b, tfc_shape *out);
/* By NumPy's rules. */
TFC_NODISCARD TF_Code tfc_broadcast_shapes(tfc_infer *c, tfc_shape a, tfc_shape b, tfc_shape *out);
/* Unknown if an operand is; an error on overflow. */
TFC_NODISCARD TF_Code tfc_add_dims(tfc_infer *c, int64_t a, int64_t b, int64_t *out);
TFC_NODISCARD TF_Code tfc_multiply_dims(tfc_infer *c, int64_t a, int64_t b, int64_t *out);
/* `rank` unknown dimensions to fill in. An error above the rank limit. */
TFC_NODISCARD TF_Code tfc_new_dims(tfc_infer *c, int64_t rank, int64_t **dims);

/* ---- Outputs ---- */

/* Copies the dimensions, so TFC_SHAPE(...) will do. */
TFC_NODISCARD TF_Code tfc_set_output_shape(tfc_infer *c, int output, tfc_shape shape);
/* The same, and gives the copy to be changed; NULL if the rank is unknown. */
TFC_NODISCARD TF_Code tfc_edit_output_shape(tfc_infer *c, int output, tfc_shape start, int64_t **dims);
/* Gives the output `rank` unknown dimensions to fill in. */
TFC_NODISCARD TF_Code tfc_new_output_shape(tfc_infer *c, int output, int64_t rank, int64_t **dims);
/* Declares the elements of an integer output whose shape is set, as dimensions. For Shape and its
 * kin, whose values follow from shapes; other values are found by running the kernel. */
TFC_NODISCARD TF_Code tfc_set_output_ints(tfc_infer *c, int output, const int64_t *values);
/* Declares what a resource or variant output leads to. */
TFC_NODISCARD TF_Code tfc_set_output_content(tfc_infer *c, int output, TF_DataType dtype, tfc_shape shape);
/* The output is the input: all that is known of one is known of the other. */
void tfc_pass_input(tfc_infer *c, int input, int output);

/* Shape functions: output 0 has the shape of input 0; all outputs are scalars. */
TF_Code tfc_unchanged_shape(tfc_infer *c);
TF_Code tfc_scalar_shapes(tfc_infer *c);
/* Each output is the input of the same index, with all that is known of it. */
TF_Code tfc_pass_inputs(tfc_infer *c);

/* ---- For `prepare` ---- */

/* Zeroed memory that becomes k->state, or NULL. Clean-ups go on c->region. The state must not point into an input's
 * value unless that is a constant. */
TFC_NODISCARD void *tfc_new_state(tfc_infer *c, size_t size);
/* Output `output` is the bytes of `input` from `offset` on. Declare this for all outputs or for none; the kernel is
 * then not called, and nothing is copied. */
TFC_NODISCARD TF_Code tfc_set_output_view(tfc_infer *c, int output, int input, size_t offset);
/* The kernel copies all of `input` to output 0, from byte `offset` on, and writes nothing else there. The engine may
 * then have the input made in that very place, which the kernel must notice. */
TFC_NODISCARD TF_Code tfc_declare_part(tfc_infer *c, int input, size_t offset);
/* A prepare function: each output is the input of the same index under another shape. */
TF_Code tfc_view_inputs(tfc_infer *c);
/* Whether an input stays the same from run to run, so that it pays to pack it. */
static inline bool tfc_input_is_weight(const tfc_infer *c, int input) {
    return c->in[input].is_constant || c->in[input].is_weight;
}
/* Says that the kernel will not read the input's data, so that a weight need not be unpacked for it. */
TFC_NODISCARD TF_Code tfc_ignore_input(tfc_infer *c, int input);
/* A weight in another layout, which starts on a cache line and lasts as long as the state. It is made once, for
 * all steps and shapes. The kernel may no longer read the input's own data. */
TFC_NODISCARD TF_Code tfc_pack_input(tfc_infer *c, int input, const tfc_packing *packing, const void **out);
