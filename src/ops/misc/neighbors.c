/* NearestNeighbors, with which an exported k-means model assigns points to its centres. */
#include <float.h>
#include <math.h>

#include "compute/arithmetic.h"
#include "compute/product/product.h"
#include "compute/reduce.h"
#include "compute/selection.h"
#include "compute/shapes.h"
#include "kernels/dispatch/vectorized.h"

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
    enum { CHAINS = 4 }; /* So that one sum need not wait for another. */
    double sums[CHAINS] = {0};
    size_t i = 0;
    for (; i + CHAINS <= depth; i += CHAINS)
        for (size_t chain = 0; chain < CHAINS; chain++)
            sums[chain] += ((double)a[i + chain] - b[i + chain]) * ((double)a[i + chain] - b[i + chain]);
    for (; i < depth; i++)
        sums[0] += ((double)a[i] - b[i]) * ((double)a[i] - b[i]);
    return (float)((sums[0] + sums[1]) + (sums[2] + sums[3]));
}

/* A distance is |p|^2 - 2 p.c + |c|^2, which is a matrix product. Its terms cancel, so it only rules out the centres
 * that are too far even allowing for its error, and the distances of the rest are worked out directly. Measuring from
 * the centres' mean keeps that error small. */
typedef struct search {
    size_t centers, depth;
    float *mean;
    float *positions, *norms;               /* Of the centres. Norms are squared. */
    float *points, *point_norms, *products; /* For a block of points. */
    float *closeness;                       /* Of each centre to one point: minus the distance, or a bound on that. */
    tfc_selection selection;
} search;

enum { BLOCK_ELEMENTS = 1 << 18, LEAST_BLOCK_POINTS = 64 };

static TF_Code measure_from_mean(const tfc_call *k, const search *s, size_t count, const float *rows, float *offsets,
                                 float *norms) {
    const tfc_loop subtract = tfc_arithmetic_loop(k->isa, TFC_SUB, TF_FLOAT);
    for (size_t i = 0; i < count; i++)
        tfc_combine(subtract, s->depth, rows + i * s->depth, s->mean, offsets + i * s->depth);
    const tfc_reduction *along_rows =
        tfc_reduction_new(k->scratch, TFC_SHAPE((int64_t)count, (int64_t)s->depth), (const bool[]){false, true});
    return along_rows ? tfc_reduce_squares(k, along_rows, TF_FLOAT, offsets, norms) : tfc_out_of_memory(k->status);
}

static TF_Code start_search(const tfc_call *k, size_t block, search *s) {
    s->mean = tfc_scratch(k, s->depth, sizeof(float));
    s->positions = tfc_scratch(k, s->centers, s->depth * sizeof(float));
    s->norms = tfc_scratch(k, s->centers, sizeof(float));
    s->points = tfc_scratch(k, s->depth, block * sizeof(float));
    s->point_norms = tfc_scratch(k, block, sizeof(float));
    s->products = tfc_scratch(k, s->centers, block * sizeof(float));
    s->closeness = tfc_scratch(k, s->centers, sizeof(float));
    if (!s->mean || !s->positions || !s->norms || !s->points || !s->point_norms || !s->products || !s->closeness)
        return TF_RESOURCE_EXHAUSTED;
    TFC_TRY(tfc_reduce_axis(k, TFC_FOLD_SUM, TF_FLOAT, 1, s->centers, s->depth, k->in[CENTERS]->data, s->mean));
    for (size_t i = 0; i < s->depth; i++)
        s->mean[i] = isfinite(s->mean[i]) ? s->mean[i] / (float)s->centers : 0;
    TFC_TRY(measure_from_mean(k, s, s->centers, k->in[CENTERS]->data, s->positions, s->norms));
    return tfc_start_selection(k, 1, &s->selection);
}

/* Sets the closeness to its least possible value, and the products to its greatest, or to NaN. */
TFC_VECTORIZED(bound_closeness, (const search *s, float norm, float *products), (s, norm, products)) {
    const float terms = (float)s->depth + 8, relative_error = 2 * terms * FLT_EPSILON, underflow = 4 * terms * FLT_MIN;
    const float *norms = s->norms;
    float *closeness = s->closeness;
    TFC_EACH (i, s->centers) {
        const float size = norms[i] + norm, estimate = 2 * products[i] - size;
        const float error = size * relative_error + underflow, least = estimate - error;
        closeness[i] = fabsf(least) < INFINITY ? least : -INFINITY;
        products[i] = fabsf(least) < INFINITY ? estimate + error : NAN;
    }
}

/* For point number `row` of the block, which is `point` in the input. */
static void choose_centers(const tfc_call *k, const search *s, size_t row, size_t point) {
    const size_t kept = s->selection.count, depth = s->depth;
    const float *position = tfc_tensor_at(k->in[POINTS], point * depth), *centers = k->in[CENTERS]->data;
    float *greatest = s->products + row * s->centers, *closeness = s->closeness;
    bound_closeness(s, s->point_norms[row], greatest);
    const float needed = closeness[tfc_select(&s->selection, closeness, 0)[kept - 1].index];
    for (size_t i = 0; i < s->centers; i++) {
        if (greatest[i] < needed) /* Its bound is below that of enough others, and stays so. */
            continue;
        greatest[i] = squared_distance(depth, position, centers + i * depth);
        closeness[i] = isnan(greatest[i]) ? -INFINITY : -greatest[i];
    }
    const tfc_keyed *best = tfc_select_in_order(&s->selection, closeness, 0);
    for (size_t i = 0; i < kept; i++) {
        ((int64_t *)k->out[0]->data)[point * kept + i] = (int64_t)best[i].index;
        ((float *)k->out[1]->data)[point * kept + i] = greatest[best[i].index];
    }
}

static TF_Code neighbors_run(const tfc_call *k) {
    if (k->out[0]->count == 0)
        return TF_OK;
    const size_t points = (size_t)k->out[0]->shape.dims[0], kept = (size_t)k->out[0]->shape.dims[1];
    const size_t centers = (size_t)k->in[CENTERS]->shape.dims[0], depth = (size_t)k->in[CENTERS]->shape.dims[1];
    search s = {centers, depth, .selection = {.dtype = TF_FLOAT, .length = centers, .count = kept}};
    const size_t block = TFC_MIN(points, TFC_MAX(LEAST_BLOCK_POINTS, BLOCK_ELEMENTS / (centers + depth)));
    TFC_TRY(start_search(k, block, &s));
    for (size_t first = 0; first < points; first += block) {
        const size_t count = TFC_MIN(points - first, block);
        TFC_TRY(measure_from_mean(k, &s, count, tfc_tensor_at(k->in[POINTS], first * depth), s.points, s.point_norms));
        TFC_TRY(
            tfc_multiply(k, &(tfc_product){TF_FLOAT, count, centers, depth, tfc_dense_factor(s.points, depth, false),
                                           tfc_dense_factor(s.positions, depth, true), s.products, centers}));
        for (size_t row = 0; row < count; row++)
            choose_centers(k, &s, row, first + row);
    }
    return TF_OK;
}

const tfc_op tfc_op_NearestNeighbors = {.flags = TFC_OP_PURE, .shape = neighbors_shape, .run = neighbors_run};
