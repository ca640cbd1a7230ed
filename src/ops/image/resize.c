/* The Resize ops and ScaleAndTranslate, and their gradient ops, over tables of taps. */
#include "compute/images.h"
#include "compute/strided.h"
#include "compute/temporary.h"
#include "ops/image/gradients.h"
#include "ops/image/resample.h"

enum { SHORT_ROW = 32 }; /* It takes longer to start on one than to finish. */

typedef struct method {
    tfc_make_taps make_taps;
    tfc_task resize_rows; /* NULL for a gradient op. */
} method;

typedef struct tables {
    tfc_taps rows, columns;
} tables;

typedef struct job {
    const tables *taps;
    tfc_images source, resized;
    float *spare; /* For each worker, three rows of the wider image. */
    size_t spare_count;
} job;

/* The table from the resized pixels back to the `count` source ones. */
static TF_Code transpose_taps(tfc_infer *c, size_t count, tfc_taps *taps) {
    const size_t total = taps->starts[taps->count];
    size_t *starts = tfc_region_new(c->region, size_t, count + 2);
    tfc_tap *items = tfc_region_new(c->region, tfc_tap, total);
    if (!starts || !items)
        return tfc_out_of_memory(c->status);
    for (size_t i = 0; i < total; i++)
        starts[taps->items[i].source + 2]++;
    for (size_t i = 2; i < count + 2; i++)
        starts[i] += starts[i - 1];
    for (uint32_t pixel = 0; pixel < taps->count; pixel++)
        for (const tfc_tap *tap = tfc_taps_of(taps, pixel); tap < tfc_taps_of(taps, pixel + 1); tap++)
            items[starts[tap->source + 1]++] = (tfc_tap){pixel, tap->weight};
    *taps = (tfc_taps){count, starts, items, taps->divisor};
    return TF_OK;
}

static TF_Code resize_prepare(tfc_infer *c) {
    const method *m = c->data;
    tfc_shape source = m->resize_rows ? c->in[0].shape : c->out[0].shape;
    tfc_shape resized = m->resize_rows ? c->out[0].shape : c->in[0].shape;
    if (tfc_attr_bool(c->attrs, "align_corners") && tfc_attr_bool(c->attrs, "half_pixel_centers"))
        return tfc_invalid(c, "align_corners and half_pixel_centers exclude each other");
    TFC_TRY(tfc_require_pixels(c, source, "the original images"));
    TFC_TRY(tfc_require_pixels(c, resized, "the resized images"));
    if (m->resize_rows && source.dims[3] == 0)
        return tfc_invalid(c, "the images must have at least one channel");
    bool keeps_pixels = m->make_taps == tfc_nearest_taps || m->make_taps == tfc_bilinear_taps;
    if (keeps_pixels && tfc_shape_equal(source, resized) && c->in[0].dtype == c->out[0].dtype)
        return tfc_view_inputs(c);
    tables *t = tfc_new_state(c, sizeof *t);
    if (!t)
        return tfc_out_of_memory(c->status);
    TFC_TRY(m->make_taps(c, (tfc_resized_axis){0, source.dims[1], resized.dims[1]}, &t->rows));
    TFC_TRY(m->make_taps(c, (tfc_resized_axis){1, source.dims[2], resized.dims[2]}, &t->columns));
    if (m->resize_rows || c->out[0].dtype != TF_FLOAT || tfc_shape_count(source) == 0 || c->missed_value)
        return TF_OK;
    TFC_TRY(transpose_taps(c, (size_t)source.dims[1], &t->rows));
    return transpose_taps(c, (size_t)source.dims[2], &t->columns);
}

static void nearest_rows(void *context, size_t begin, size_t end, int worker) {
    (void)worker;
    const job *j = context;
    size_t pixel_bytes = j->source.channels * tfc_dtype_size(j->source.dtype), previous = SIZE_MAX;
    for (size_t row = begin; row < end; row++) {
        size_t source =
            row / j->resized.height * j->source.height + j->taps->rows.items[row % j->resized.height].source;
        char *out = tfc_pixel_at(&j->resized, row, 0);
        if (source == previous)
            memcpy(out, tfc_pixel_at(&j->resized, row - 1, 0), j->resized.width * pixel_bytes);
        else
            tfc_pick_columns(j->resized.width, j->taps->columns.items, pixel_bytes, tfc_pixel_at(&j->source, source, 0),
                             out);
        previous = source;
    }
}

/* The two source rows of a pair are neighbours, so an even and an odd one are kept, already resized across. */
static void bilinear_rows(void *context, size_t begin, size_t end, int worker) {
    const job *j = context;
    size_t row_count = j->resized.width * j->resized.channels, kept[2] = {SIZE_MAX, SIZE_MAX};
    float *spare = j->spare + (size_t)worker * j->spare_count;
    for (size_t row = begin; row < end; row++) {
        const tfc_tap *pair = j->taps->rows.items + 2 * (row % j->resized.height);
        float *across[2];
        for (int i = 0; i < 2; i++) {
            size_t source = row / j->resized.height * j->source.height + pair[i].source;
            across[i] = spare + source % 2 * row_count;
            if (kept[source % 2] == source)
                continue;
            kept[source % 2] = source;
            const float *pixels = tfc_float_pixels(&j->source, source, 0, j->source.width, spare + 2 * row_count);
            tfc_lerp_columns(j->resized.width, j->taps->columns.items, j->resized.channels, pixels, across[i]);
        }
        tfc_lerp_rows(row_count, across[0], across[1], pair[1].weight, tfc_pixel_at(&j->resized, row, 0));
    }
}

static void weighted_rows(void *context, size_t begin, size_t end, int worker) {
    const job *j = context;
    const tfc_taps *rows = &j->taps->rows, *columns = &j->taps->columns;
    size_t row_count = j->source.width * j->source.channels;
    float *sums = j->spare + (size_t)worker * j->spare_count, factor = 1 / (rows->divisor * columns->divisor);
    size_t y = begin % j->resized.height, top = begin / j->resized.height * j->source.height;
    for (size_t row = begin; row < end; row++, y++) {
        if (y == j->resized.height) {
            y = 0;
            top += j->source.height;
        }
        memset(sums, 0, row_count * sizeof *sums);
        for (const tfc_tap *tap = tfc_taps_of(rows, y); tap < tfc_taps_of(rows, y + 1); tap++) {
            const float *pixels = tfc_float_pixels(&j->source, top + tap->source, 0, j->source.width, sums + row_count);
            tfc_add_weighted_row(row_count, pixels, tap->weight, sums);
        }
        tfc_sum_columns(columns, j->source.channels, sums, factor, tfc_pixel_at(&j->resized, row, 0));
    }
}

static TF_Code resize_images(const tfc_call *k) {
    const method *m = k->data;
    const tfc_task task = m->resize_rows ? m->resize_rows : weighted_rows;
    const tfc_tensor *source = k->in[0];
    if (k->out[0]->count == 0)
        return TF_OK;
    if (task != nearest_rows && source->shape.dims[2] * source->shape.dims[3] < SHORT_ROW)
        TFC_TRY(tfc_cast_tensor(k, source, TF_FLOAT, &source));
    job j = {k->state, tfc_images_of(source), tfc_images_of(k->out[0])};
    size_t widest_row = TFC_MAX(j.source.width, j.resized.width) * j.source.channels;
    j.spare_count = task == nearest_rows ? 0 : tfc_round_up(3 * widest_row, TFC_ALIGNMENT / sizeof(float));
    if (!(j.spare = tfc_scratch(k, j.spare_count, (size_t)tfc_pool_width(k->pool) * sizeof(float))))
        return TF_RESOURCE_EXHAUSTED;
    size_t taps_per_row = tfc_divide_up(j.taps->rows.starts[j.resized.height] + 1, j.resized.height);
    tfc_parallel_for(k->pool, j.resized.batch * j.resized.height, widest_row * taps_per_row / 2 + 1, task, &j);
    return TF_OK;
}

/* Many images with short rows are resized as the channels of a single one. */
static TF_Code run_on_long_rows(const tfc_call *k, TF_Code (*run)(const tfc_call *)) {
    enum { FEWEST_IMAGES = 16 };
    const int64_t *from = k->in[0]->shape.dims, *to = k->out[0]->shape.dims, batch = from[0];
    if (batch < FEWEST_IMAGES || k->out[0]->count == 0 || TFC_MAX(from[2], to[2]) * from[3] >= SHORT_ROW)
        return run(k);
    static const int64_t swap[] = {1, 0};
    tfc_tensor *source, *result;
    TFC_TRY(tfc_scratch_tensor(k, k->in[0]->dtype, TFC_SHAPE(1, from[1], from[2], from[3] * batch), &source));
    TFC_TRY(tfc_scratch_tensor(k, k->out[0]->dtype, TFC_SHAPE(1, to[1], to[2], to[3] * batch), &result));
    TFC_TRY(tfc_transpose(k, source->dtype, source->data, k->in[0]->data,
                          TFC_SHAPE(batch, (int64_t)source->count / batch), swap));
    tfc_call single = *k;
    single.in = (const tfc_tensor *[]){source};
    single.out = &result;
    TFC_TRY(run(&single));
    return tfc_transpose(k, result->dtype, k->out[0]->data, result->data,
                         TFC_SHAPE((int64_t)result->count / batch, batch), swap);
}

static TF_Code resize_run(const tfc_call *k) {
    return run_on_long_rows(k, resize_images);
}

#define RESIZE_OP(shape_function, run_function, ...)                                                                   \
    .flags = TFC_OP_PURE | TFC_OP_TAKES_SYMBOLS, .data = &(const method){__VA_ARGS__}, .shape = (shape_function),      \
    .prepare = resize_prepare, .run = (run_function)

const tfc_op tfc_op_ResizeNearestNeighbor = {
    RESIZE_OP(tfc_resized_shape, resize_images, tfc_nearest_taps, nearest_rows), .grad = tfc_nearest_grad};
const tfc_op tfc_op_ResizeBilinear = {RESIZE_OP(tfc_resized_shape, resize_run, tfc_bilinear_taps, bilinear_rows),
                                      .grad = tfc_bilinear_grad};
const tfc_op tfc_op_ResizeBicubic = {RESIZE_OP(tfc_resized_shape, resize_run, tfc_bicubic_taps, weighted_rows),
                                     .grad = tfc_bicubic_grad};
const tfc_op tfc_op_ResizeArea = {RESIZE_OP(tfc_resized_shape, resize_run, tfc_area_taps, weighted_rows)};
const tfc_op tfc_op_ScaleAndTranslate = {RESIZE_OP(tfc_resized_shape, resize_run, tfc_filter_taps, weighted_rows),
                                         .grad = tfc_scale_and_translate_grad};

static TF_Code gradient_shape(tfc_infer *c) {
    tfc_shape gradients, original;
    TFC_TRY(tfc_input_with_rank(c, 0, 4, &gradients));
    TFC_TRY(tfc_input_with_rank(c, 1, 4, &original));
    int64_t batch, channels;
    TFC_TRY(tfc_merge_dims(c, gradients.dims[0], original.dims[0], &batch));
    TFC_TRY(tfc_merge_dims(c, gradients.dims[3], original.dims[3], &channels));
    return tfc_set_output_shape(c, 0, TFC_SHAPE(batch, original.dims[1], original.dims[2], channels));
}

/* Adds a row of gradients to one source row. Products of float gradients are rounded to float, whatever the output. */
static void scatter_row(const tfc_images *resized, const double *gradients, float row_weight, const tfc_taps *columns,
                        double *sums) {
    for (size_t x = 0; x < resized->width; x++, gradients += resized->channels) {
        for (const tfc_tap *tap = tfc_taps_of(columns, x); tap < tfc_taps_of(columns, x + 1); tap++) {
            double *pixel = sums + tap->source * resized->channels;
            for (size_t i = 0; i < resized->channels; i++)
                pixel[i] += resized->dtype == TF_FLOAT ? (float)gradients[i] * row_weight * tap->weight
                                                       : gradients[i] * row_weight * tap->weight;
        }
    }
}

/* One of floats is a resizing by the transposed tables. Any other is added up in doubles. */
static TF_Code scatter_gradients(const tfc_call *k) {
    const tables *t = k->state;
    if (k->out[0]->dtype == TF_FLOAT || k->out[0]->count == 0)
        return resize_images(k);
    const tfc_images resized = tfc_images_of(k->in[0]), source = tfc_images_of(k->out[0]);
    const tfc_tensor *wide;
    TFC_TRY(tfc_cast_tensor(k, k->in[0], TF_DOUBLE, &wide));
    double *sums = tfc_new_sums(k);
    if (!sums)
        return TF_RESOURCE_EXHAUSTED;
    const double *gradients = wide->data;
    for (size_t top = 0; top < source.batch * source.height; top += source.height)
        for (size_t y = 0; y < resized.height; y++, gradients += resized.width * resized.channels)
            for (const tfc_tap *tap = tfc_taps_of(&t->rows, y); tap < tfc_taps_of(&t->rows, y + 1); tap++)
                scatter_row(&resized, gradients, tap->weight, &t->columns,
                            sums + (top + tap->source) * source.width * source.channels);
    tfc_store_sums(k, sums);
    return TF_OK;
}

static TF_Code gradient_run(const tfc_call *k) {
    return run_on_long_rows(k, scatter_gradients);
}

const tfc_op tfc_op_ResizeNearestNeighborGrad = {RESIZE_OP(tfc_resized_shape, gradient_run, tfc_nearest_taps)};
const tfc_op tfc_op_ResizeBilinearGrad = {RESIZE_OP(gradient_shape, gradient_run, tfc_bilinear_taps)};
const tfc_op tfc_op_ResizeBicubicGrad = {RESIZE_OP(gradient_shape, gradient_run, tfc_bicubic_taps)};
const tfc_op tfc_op_ScaleAndTranslateGrad = {RESIZE_OP(gradient_shape, gradient_run, tfc_filter_taps)};
