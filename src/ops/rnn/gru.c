/* The fused GRU cell and its gradient. */
#include "ops/rnn/cell.h"

enum { X, H_PREV, W_RU, W_C, B_RU, B_C, GIVEN_R, GIVEN_U, GIVEN_C, D_H };
enum { R, U, C, H };
enum { D_X, D_H_PREV, D_CANDIDATE, D_GATES };

typedef struct gru {
    tfc_gate_layer gates, candidate;
} gru;

static TF_Code check_inputs(tfc_infer *c, tfc_cell_dims *dims) {
    TFC_TRY(tfc_read_cell_dims(c, X, H_PREV, false, dims));
    TFC_TRY(tfc_check_cell_states(c, GIVEN_R, c->input_count - GIVEN_R, false, dims));
    TFC_TRY(tfc_check_gate_weights(c, W_RU, B_RU, 2, dims));
    return tfc_check_gate_weights(c, W_C, B_C, 1, dims);
}

static TF_Code gru_shape(tfc_infer *c) {
    tfc_cell_dims dims;
    TFC_TRY(tfc_when_run(c, check_inputs(c, &dims)));
    for (int i = 0; i < c->output_count; i++)
        TFC_TRY(tfc_set_output_shape(c, i, TFC_SHAPE(dims.batch, dims.cells)));
    return TF_OK;
}

static TF_Code gru_prepare(tfc_infer *c) {
    gru *cell = tfc_new_state(c, sizeof *cell);
    if (!cell)
        return tfc_out_of_memory(c->status);
    bool is_forward = c->input_count == GIVEN_R;
    TFC_TRY(tfc_prepare_gate_layer(c, X, W_RU, B_RU, is_forward, &cell->gates));
    return tfc_prepare_gate_layer(c, X, W_C, B_C, is_forward, &cell->candidate);
}

static TF_Code gru_run(const tfc_call *k) {
    const gru *cell = k->state;
    size_t batch = cell->gates.batch, cells = cell->gates.cells, count = k->out[H]->count;
    if (count == 0)
        return TF_OK;
    const float *x = k->in[X]->data, *h_prev = k->in[H_PREV]->data;
    float *r = k->out[R]->data, *u = k->out[U]->data, *c = k->out[C]->data, *h = k->out[H]->data;
    float *joined = tfc_scratch(k, k->in[X]->count + count, sizeof(float));
    float *gates = tfc_scratch(k, count, 2 * sizeof(float));
    if (!joined || !gates)
        return TF_RESOURCE_EXHAUSTED;

    const tfc_activation sigmoid = {TFC_F32_SIGMOID}, squash = {TFC_F32_TANH};
    TFC_TRY(tfc_compute_gates(k, &cell->gates, x, h_prev, joined, gates));
    for (size_t at = 0; at < batch * cells; at += cells) {
        tfc_activate(k->isa->elementwise, sigmoid, cells, gates + 2 * at, r + at);
        tfc_activate(k->isa->elementwise, sigmoid, cells, gates + 2 * at + cells, u + at);
    }
    for (size_t i = 0; i < count; i++)
        h[i] = h_prev[i] * r[i];
    TFC_TRY(tfc_compute_gates(k, &cell->candidate, x, h, joined, c));
    tfc_activate(k->isa->elementwise, squash, count, c, c);
    for (size_t i = 0; i < count; i++)
        h[i] = u[i] * (h_prev[i] - c[i]) + c[i];
    return TF_OK;
}

const tfc_op tfc_op_GRUBlockCell = {.flags = TFC_OP_PURE, .shape = gru_shape, .prepare = gru_prepare, .run = gru_run};

static TF_Code gradient_shape(tfc_infer *c) {
    tfc_cell_dims dims;
    int64_t width;
    TFC_TRY(tfc_when_run(c, check_inputs(c, &dims)));
    TFC_TRY(tfc_multiply_dims(c, dims.cells, 2, &width));
    TFC_TRY(tfc_set_output_shape(c, D_X, TFC_SHAPE(dims.batch, dims.inputs)));
    TFC_TRY(tfc_set_output_shape(c, D_H_PREV, TFC_SHAPE(dims.batch, dims.cells)));
    TFC_TRY(tfc_set_output_shape(c, D_CANDIDATE, TFC_SHAPE(dims.batch, dims.cells)));
    return tfc_set_output_shape(c, D_GATES, TFC_SHAPE(dims.batch, width));
}

static TF_Code gradient_run(const tfc_call *k) {
    const gru *cell = k->state;
    size_t cells = cell->gates.cells, count = k->out[D_H_PREV]->count;
    const float *h_prev = k->in[H_PREV]->data, *d_h = k->in[D_H]->data;
    const float *r = k->in[GIVEN_R]->data, *u = k->in[GIVEN_U]->data, *c = k->in[GIVEN_C]->data;
    float *d_x = k->out[D_X]->data, *d_h_prev = k->out[D_H_PREV]->data;
    float *d_candidate = k->out[D_CANDIDATE]->data, *d_gates = k->out[D_GATES]->data;
    tfc_zero_outputs(k);

    for (size_t i = 0; i < count; i++)
        d_candidate[i] = d_h[i] * (1 - u[i]) * (1 - c[i] * c[i]);
    TFC_TRY(tfc_propagate_gates(k, &cell->candidate, d_candidate, d_x, d_h_prev));
    for (size_t at = 0; at < count; at += cells) {
        for (size_t i = at; i < at + cells; i++) {
            float d_reset = d_h_prev[i]; /* So far it is the gradient of h_prev * r. */
            d_gates[at + i] = d_reset * h_prev[i] * r[i] * (1 - r[i]);
            d_gates[at + i + cells] = d_h[i] * (h_prev[i] - c[i]) * u[i] * (1 - u[i]);
            d_h_prev[i] = d_reset * r[i] + d_h[i] * u[i];
        }
    }
    return tfc_propagate_gates(k, &cell->gates, d_gates, d_x, d_h_prev);
}

const tfc_op tfc_op_GRUBlockCellGrad = {
    .flags = TFC_OP_PURE, .shape = gradient_shape, .prepare = gru_prepare, .run = gradient_run};
