/* The shapes and matrix products of fused recurrent cells. */
#include "ops/rnn/cell.h"

#include "compute/product/packed_weights.h"
#include "compute/product/tiled_product.h"

static TF_Code merge_states(tfc_infer *c, int input, bool timed, int64_t *width, tfc_cell_dims *dims) {
    tfc_shape shape;
    TFC_TRY(tfc_input_with_rank(c, input, timed ? 3 : 2, &shape));
    if (timed)
        TFC_TRY(tfc_merge_dims(c, dims->time, shape.dims[0], &dims->time));
    TFC_TRY(tfc_merge_dims(c, dims->batch, tfc_shape_dim(shape, -2), &dims->batch));
    return tfc_merge_dims(c, *width, tfc_shape_dim(shape, -1), width);
}

TF_Code tfc_read_cell_dims(tfc_infer *c, int x, int h_prev, bool has_time, tfc_cell_dims *dims) {
    *dims = (tfc_cell_dims){TFC_UNKNOWN, TFC_UNKNOWN, TFC_UNKNOWN, TFC_UNKNOWN};
    TFC_TRY(merge_states(c, x, has_time, &dims->inputs, dims));
    return tfc_check_cell_states(c, h_prev, 1, false, dims);
}

TF_Code tfc_check_cell_states(tfc_infer *c, int first, int count, bool timed, tfc_cell_dims *dims) {
    for (int i = first; i < first + count; i++)
        TFC_TRY(merge_states(c, i, timed, &dims->cells, dims));
    return TF_OK;
}

TF_Code tfc_check_gate_weights(tfc_infer *c, int weights, int bias, int gates, tfc_cell_dims *dims) {
    tfc_shape vector;
    TFC_TRY(tfc_input_with_rank(c, bias, 1, &vector));
    if (dims->cells == TFC_UNKNOWN && vector.dims[0] != TFC_UNKNOWN)
        dims->cells = vector.dims[0] / gates;
    int64_t rows, columns;
    TFC_TRY(tfc_add_dims(c, dims->inputs, dims->cells, &rows));
    TFC_TRY(tfc_multiply_dims(c, dims->cells, gates, &columns));
    tfc_shape matrix = tfc_input_shape(c, weights);
    if (!tfc_shape_compatible(matrix, TFC_SHAPE(rows, columns)) || !tfc_shape_compatible(vector, TFC_SHAPE(columns)))
        return tfc_invalid(c, "the weights and the bias must have shapes %s and %s, not %s and %s",
                           TFC_SHAPE_TEXT(TFC_SHAPE(rows, columns)), TFC_SHAPE_TEXT(TFC_SHAPE(columns)),
                           TFC_SHAPE_TEXT(matrix), TFC_SHAPE_TEXT(vector));
    return TF_OK;
}

TF_Code tfc_prepare_gate_layer(tfc_infer *c, int x, int weights, int bias, bool packs, tfc_gate_layer *layer) {
    const int64_t *matrix = tfc_input_shape(c, weights).dims;
    size_t depth = (size_t)matrix[0], inputs = (size_t)tfc_shape_dim(tfc_input_shape(c, x), -1);
    size_t batch = (size_t)tfc_shape_dim(tfc_input_shape(c, x), -2);
    *layer = (tfc_gate_layer){batch, inputs, depth - inputs, (size_t)matrix[1], weights, bias};
    if (!packs || !tfc_input_is_weight(c, weights) || depth == 0 || layer->width == 0)
        return TF_OK;
    const tfc_weight_matrices layout = {
        .kernels = c->runtime->isa->gemm,
        .rows = {1, .sizes = {depth}, .strides = {layer->width}},
        .columns = {1, .sizes = {layer->width}, .strides = {1}},
    };
    return tfc_pack_matrices(c, weights, &layout, &layer->packed);
}

TF_Code tfc_compute_gates(const tfc_call *k, const tfc_gate_layer *layer, const float *x, const float *h, float *joined,
                          float *gates) {
    size_t depth = layer->inputs + layer->cells;
    for (size_t row = 0; row < layer->batch; row++) {
        memcpy(joined + row * depth, x + row * layer->inputs, layer->inputs * sizeof *x);
        memcpy(joined + row * depth + layer->inputs, h + row * layer->cells, layer->cells * sizeof *h);
    }
    const void *weights = layer->packed ? layer->packed : k->in[layer->weights]->data;
    tfc_product product = {TF_FLOAT,
                           layer->batch,
                           layer->width,
                           depth,
                           tfc_dense_factor(joined, depth, false),
                           tfc_dense_factor(weights, layer->width, false),
                           gates,
                           layer->width};
    tfc_epilogue epilogue = {.channels = layer->width,
                             .early = {.bias = k->in[layer->bias]->data, .clamp = TFC_NO_CLAMP}};
    return tfc_multiply_tiles(k, &product,
                              &(tfc_product_extras){k->isa->gemm, &epilogue, .is_packed = layer->packed != NULL});
}

/* result += d_gates * transpose(`count` rows of the weights from `first` on) */
static TF_Code propagate_part(const tfc_call *k, const tfc_gate_layer *layer, const float *d_gates, size_t first,
                              size_t count, float *result) {
    const void *weights = tfc_tensor_at(k->in[layer->weights], first * layer->width);
    return tfc_multiply(k, &(tfc_product){TF_FLOAT, layer->batch, count, layer->width,
                                          tfc_dense_factor(d_gates, layer->width, false),
                                          tfc_dense_factor(weights, layer->width, true), result, count, true});
}

TF_Code tfc_propagate_gates(const tfc_call *k, const tfc_gate_layer *layer, const float *d_gates, float *d_x,
                            float *d_h) {
    TFC_TRY(propagate_part(k, layer, d_gates, 0, layer->inputs, d_x));
    return propagate_part(k, layer, d_gates, layer->inputs, layer->cells, d_h);
}

void tfc_zero_outputs(const tfc_call *k) {
    for (int i = 0; i < k->output_count; i++)
        tfc_clear_elements(k->out[i]->dtype, k->out[i]->data, k->out[i]->count);
}
