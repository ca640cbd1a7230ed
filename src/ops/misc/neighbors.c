/* NearestNeighbors, with which an exported k-means model assigns points to its centres. */
#include "base/sort.h"
#include "compute/shapes.h"

enum { POINTS, CENTERS, COUNT };

static TF_Code neighbors_shape(tfc_infer *c) {
    tfc_shape points, centers;
    int64_t count;
    TFC_TRY(tfc_input_with_rank(c, POINTS, 2, &points));
    TFC_TRY(tfc_input_with_rank(c, CENTERS, 2, &centers));
    TFC_TRY(tfc_require_shape(c, CENTERS, TFC_SHAPE(TFC_UNKNOWN, points.dims[1])));
    TFC_TRY(tfc_input_size(c, COUNT, &count));
    const tfc_shape found = TFC_SHAPE(points.dims[0], TFC_MIN(count, centers.dims[0]));
    TFC_TRY(tfc_set_output_shape(c, 0, found));
    return tfc_set_output_shape(c, 1, found);
}

static float squared_distance(size_t depth, const float *a, const float *b) {
    double sum = 0;
    for (size_t i = 0; i < depth; i++)
        sum += (double)(a[i] - b[i]) * (a[i] - b[i]);
    return (float)sum;
}

static bool is_nearer(const void *distances, size_t a, size_t b) {
    return ((const float *)distances)[a] < ((const float *)distances)[b];
}

static TF_Code neighbors_run(const tfc_call *k) {
    const size_t centers = (size_t)k->in[CENTERS]->shape.dims[0], depth = (size_t)k->in[CENTERS]->shape.dims[1];
    const size_t kept = (size_t)k->out[0]->shape.dims[1];
    float *distances = tfc_scratch(k, centers, sizeof *distances);
    size_t *order = tfc_scratch(k, centers, 2 * sizeof *order);
    if (!distances || !order)
        return TF_RESOURCE_EXHAUSTED;
    for (size_t point = 0; point * kept < k->out[0]->count; point++) {
        for (size_t i = 0; i < centers; i++)
            distances[i] = squared_distance(depth, tfc_tensor_at(k->in[POINTS], point * depth),
                                            tfc_tensor_at(k->in[CENTERS], i * depth));
        tfc_sort(centers, order, order + centers, is_nearer, distances);
        for (size_t i = 0; i < kept; i++) {
            ((int64_t *)k->out[0]->data)[point * kept + i] = (int64_t)order[i];
            ((float *)k->out[1]->data)[point * kept + i] = distances[order[i]];
        }
    }
    return TF_OK;
}

const tfc_op tfc_op_NearestNeighbors = {.flags = TFC_OP_PURE, .shape = neighbors_shape, .run = neighbors_run};
