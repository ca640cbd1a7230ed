/* A convolution bound to its shapes, and the methods that compute it or one of its gradients. */
#pragma once

#include "compute/product/epilogue.h"
#include "compute/product/rounding.h"
#include "compute/window/window.h"

/* Which of the three tensors is computed from the other two. */
typedef enum tfc_conv_direction { TFC_TO_OUTPUT, TFC_TO_INPUT, TFC_TO_FILTER } tfc_conv_direction;

struct tfc_conv_tensors;
/* A way to compute a convolution from its plain filter, as tfc_convolve_patches describes. */
typedef TF_Code tfc_plain_method(const tfc_call *k, const struct tfc_conv_tensors *tensors);

/* The filter is [taps][group_inputs][groups * group_outputs]. A depthwise one has one input in each group. */
typedef struct tfc_conv {
    const tfc_isa *isa;
    tfc_conv_direction direction;
    tfc_window_spec spec;
    tfc_window window;
    size_t groups, group_inputs, group_outputs;
    tfc_epilogue_spec epilogue;
    int filter_input;
    bool may_transform; /* Whether it may use the methods that count as rewrites. They are for filters that are weights.
                         */
    const struct tfc_conv_method *method; /* NULL if the next takes its place. */
    tfc_plain_method *plain_method;
    const void *weights;            /* The packed filter, if it is a weight. */
    const tfc_gemm_kernels *narrow; /* If the direct method holds the filter in 16 bits, its kernels. */
    tfc_rounding rounding;          /* Of each pixel. Only the direct and transposed methods round. */
} tfc_conv;

static inline size_t tfc_conv_outputs(const tfc_conv *conv) {
    return conv->groups * conv->group_outputs;
}

/* What a method reads and writes. */
typedef struct tfc_conv_data {
    const float *x, *weights;
    float *y;
    const tfc_epilogue *epilogue;
    size_t position; /* Of y[0] in the result that the epilogue is bound to. */
} tfc_conv_data;

/* A fast way for some float convolutions with no empty tensor. It applies the epilogue. */
typedef struct tfc_conv_method {
    bool (*suits)(const tfc_conv *conv);
    /* These two see only the instruction set, the groups, the rounding, and the filter's sizes and strides. Unless it
     * is rounded, the packed filter holds every bit of the plain one. */
    size_t (*packed_floats)(const tfc_conv *conv);
    void (*transfer)(const tfc_conv *conv, tfc_transfer t);
    /* NULL if its kernels take the addend, and steps for the channels of one pixel. */
    tfc_early_room (*early_room)(const tfc_conv *conv);
    TF_Code (*run)(const tfc_call *k, const tfc_conv *conv, const tfc_conv_data *data);
    bool shuns_bands; /* Each run has a cost that only a whole image repays. */
} tfc_conv_method;

extern const tfc_conv_method tfc_conv_depthwise, tfc_conv_winograd_groups, tfc_conv_winograd, tfc_conv_strips,
    tfc_conv_abreast, tfc_conv_stem, tfc_conv_direct, tfc_conv_transposed;

/* Whether tfc_conv_transposed can compute it, fast or not. */
bool tfc_phases_apply(const tfc_conv *conv);

/* A kernel, for a state that is a tfc_conv. */
TF_Code tfc_run_conv(const tfc_call *k);

/* One whose result has channels last, and is not a filter. The filter and the epilogue's operands are the call's. */
TFC_NODISCARD TF_Code tfc_convolve(const tfc_call *k, const tfc_conv *conv, const void *source, void *result);
/* For a convolution that has a method. */
TFC_NODISCARD TF_Code tfc_bind_conv_epilogue(const tfc_call *k, const tfc_conv *conv, tfc_epilogue *out);

/* The three tensors of a convolution, in the type of the call's output. */
typedef struct tfc_conv_tensors {
    const tfc_conv *conv;
    void *input, *filter, *output;
} tfc_conv_tensors;

/* Any type and direction, with no epilogue and no empty tensor. The tensor that is computed must hold zeros. */
TFC_NODISCARD TF_Code tfc_convolve_patches(const tfc_call *k, const tfc_conv_tensors *tensors);

/* The most stages in a _ConvChain. */
enum { TFC_MOST_CHAINED = 12 };

/* ---- For shape functions ---- */

/* What sets a convolution op apart. */
typedef struct tfc_conv_op {
    int rank; /* The spatial axes; 0 if the length of `strides` tells. */
    tfc_conv_direction direction;
    bool is_depthwise; /* The filter's last two axes are the groups and the outputs of each. */
    bool takes_sizes;  /* A gradient is given the shape of its result as a vector, not as a tensor of that shape. */
} tfc_conv_op;

/* How the signatures of the fused convolutions end, given any attributes of their own. Their channels are last. */
#define TFC_FUSED_CONV_TAIL(attrs)                                                                                     \
    TFC_EPILOGUE_INPUT ") -> (output: float) {strides: list(int); dilations: list(int); padding: string; "             \
                       "explicit_paddings: list(int); " attrs TFC_EPILOGUE_ATTRS "}"

/* Reads the attributes of the op whose tfc_conv_op is c->data. */
TFC_NODISCARD TF_Code tfc_read_conv_spec(tfc_infer *c, tfc_window_spec *spec);
/* Checks an input and a filter of rank spec->rank + 2, gives `spec` its sizes, and finds the output's shape. */
TFC_NODISCARD TF_Code tfc_conv_output_shape(tfc_infer *c, tfc_window_spec *spec, tfc_shape input, tfc_shape filter,
                                            tfc_shape *out);
/* Fills in *conv, for known shapes that the above has accepted, and adds to c->flops. The filter is one input, which is
 * packed if it is a weight. The epilogue's operands follow it, or the source of a transposed convolution. */
TFC_NODISCARD TF_Code tfc_prepare_conv(tfc_infer *c, const tfc_window_spec *spec, tfc_shape input, int filter_input,
                                       tfc_shape filter, tfc_conv *conv);
/* The same for an op that is one convolution, which becomes its state. */
TFC_NODISCARD TF_Code tfc_keep_conv(tfc_infer *c, const tfc_window_spec *spec, tfc_shape input, tfc_shape filter);
