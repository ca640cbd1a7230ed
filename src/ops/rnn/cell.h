/* What the fused LSTM and GRU cells share. Each multiplies [x, h] by one matrix, to get all its gates at once. */
#pragma once

#include "op/op.h"

/* Each is TFC_UNKNOWN until an input tells. A single step has no `time`. */
typedef struct tfc_cell_dims {
    int64_t time, batch, inputs, cells;
} tfc_cell_dims;

/* Reads x and h_prev. */
TFC_NODISCARD TF_Code tfc_read_cell_dims(tfc_infer *c, int x, int h_prev, bool has_time, tfc_cell_dims *dims);
/* Checks a matrix and a bias for that many gates. */
TFC_NODISCARD TF_Code tfc_check_gate_weights(tfc_infer *c, int weights, int bias, int gates, tfc_cell_dims *dims);
/* Checks inputs [first, first + count), which have a value for each cell of the batch, at each time if `timed`. */
TFC_NODISCARD TF_Code tfc_check_cell_states(tfc_infer *c, int first, int count, bool timed, tfc_cell_dims *dims);

typedef struct tfc_gate_layer {
    size_t batch, inputs, cells, width;
    int weights, bias;  /* Inputs. */
    const void *packed; /* The weights, if they are constant. */
} tfc_gate_layer;

/* For `prepare`, where all shapes are known. */
TFC_NODISCARD TF_Code tfc_prepare_gate_layer(tfc_infer *c, int x, int weights, int bias, bool packs,
                                             tfc_gate_layer *layer);
/* gates = [x, h] * weights + bias. `joined` has room for [x, h]. */
TFC_NODISCARD TF_Code tfc_compute_gates(const tfc_call *k, const tfc_gate_layer *layer, const float *x, const float *h,
                                        float *joined, float *gates);
/* Adds to the gradients of x and h what flows back from that of the gates. */
TFC_NODISCARD TF_Code tfc_propagate_gates(const tfc_call *k, const tfc_gate_layer *layer, const float *d_gates,
                                          float *d_x, float *d_h);

void tfc_zero_outputs(const tfc_call *k);
