/* CropAndResize and its two gradient ops. A box is [y1, x1, y2, x2], in fractions of the image; it may be flipped. */
#include <math.h>

#include "compute/images.h"
#include "compute/shapes.h"
#include "ops/image/gradients.h"
#include "ops/image/resample.h"

/* Where one box samples one axis. The samples that fall inside the image are [first, end). */
typedef struct samples {
    size_t first, end;
    tfc_tap *pairs; /* For each of those. Sources count from `least`. */
    size_t least, limit;
} samples;

typedef struct job {
    tfc_images images, crops;
    const float *boxes;
    const int32_t *image_of_box;
    bool is_nearest;
    float extrapolation;
    tfc_tap *pairs; /* For each worker, those of the rows and then those of the columns. */
    float *spare;   /* For each worker, two rows of a crop and one of an image. */
} job;

static TF_Code boxes_shape(tfc_infer *c, int input, int64_t *count) {
    tfc_shape boxes, indices;
    TFC_TRY(tfc_input_with_rank(c, input, 2, &boxes));
    TFC_TRY(tfc_input_with_rank(c, input + 1, 1, &indices));
    TFC_TRY(tfc_require_shape(c, input, TFC_SHAPE(TFC_UNKNOWN, 4)));
    return tfc_merge_dims(c, boxes.dims[0], indices.dims[0], count);
}

static TF_Code start_job(const tfc_call *k, const tfc_tensor *images, const tfc_tensor *crops, int boxes_input,
                         job *j) {
    *j = (job){tfc_images_of(images),
               tfc_images_of(crops),
               k->in[boxes_input]->data,
               k->in[boxes_input + 1]->data,
               tfc_attr_is(k->attrs, "method", "nearest"),
               tfc_attr_float(k->attrs, "extrapolation_value")};
    for (size_t i = 0; i < j->crops.batch; i++) {
        if (j->image_of_box[i] < 0 || (size_t)j->image_of_box[i] >= j->images.batch)
            return tfc_fail(k->status, TF_OUT_OF_RANGE, "box_ind[%zu] is %d, outside [0, %zu)", i, j->image_of_box[i],
                            j->images.batch);
        for (size_t corner = 0; corner < 4; corner++)
            if (!isfinite(j->boxes[4 * i + corner]))
                return tfc_invalid(k, "box %zu has a coordinate that is not finite", i);
    }
    j->pairs = tfc_scratch(k, j->crops.height + j->crops.width, (size_t)tfc_pool_width(k->pool) * 2 * sizeof *j->pairs);
    return j->pairs ? TF_OK : TF_RESOURCE_EXHAUSTED;
}

/* A sample on the very edge is inside or not by its last bit, so positions are rounded as TensorFlow's are. */
static samples sample_axis(const job *j, const float *ends, size_t image_size, size_t crop_size, tfc_tap *pairs) {
    samples s = {.pairs = pairs, .least = image_size};
    float last = (float)(image_size - 1),
          step = crop_size > 1 ? (ends[2] - ends[0]) * last / (float)(crop_size - 1) : 0;
    for (size_t i = 0; i < crop_size; i++) {
        float position =
            crop_size > 1 ? fmaf(ends[0], last, (float)i * step) : (float)(0.5 * (ends[0] + ends[2]) * last);
        if (!(position >= 0 && position <= last))
            continue;
        size_t before = TFC_MIN((size_t)(j->is_nearest ? roundf(position) : position), image_size - 1);
        float fraction = j->is_nearest ? 0 : position - (float)before;
        size_t after = TFC_MIN(before + (fraction > 0), image_size - 1);
        *pairs++ = (tfc_tap){(uint32_t)before, 1 - fraction};
        *pairs++ = (tfc_tap){(uint32_t)after, fraction};
        s.first = s.end ? s.first : i;
        s.end = i + 1;
        s.least = TFC_MIN(s.least, before);
        s.limit = TFC_MAX(s.limit, after + 1);
    }
    while (pairs > s.pairs)
        (--pairs)->source -= (uint32_t)s.least;
    return s;
}

/* A box that misses the image along either axis gets no rows. The rows' `least` counts through all the images. */
static void sample_box(const job *j, size_t box, int worker, samples *rows, samples *columns) {
    tfc_tap *pairs = j->pairs + (size_t)worker * 2 * (j->crops.height + j->crops.width);
    *rows = sample_axis(j, j->boxes + 4 * box, j->images.height, j->crops.height, pairs);
    *columns = sample_axis(j, j->boxes + 4 * box + 1, j->images.width, j->crops.width, pairs + 2 * j->crops.height);
    rows->least += (size_t)j->image_of_box[box] * j->images.height;
    if (columns->end == 0)
        rows->end = rows->first;
}

static size_t spare_count(const job *j) {
    return (2 * j->crops.width + j->images.width) * j->images.channels;
}

static void crop_row(const job *j, size_t least_row, const tfc_tap *pair, const samples *columns, float *spare,
                     float *out) {
    size_t channels = j->images.channels, width = columns->end - columns->first, row_count = width * channels;
    for (size_t i = 0; i < (j->is_nearest ? 1 : 2); i++) {
        const float *pixels = tfc_float_pixels(&j->images, least_row + pair[i].source, columns->least, columns->limit,
                                               spare + 2 * row_count);
        if (j->is_nearest) {
            for (size_t x = 0; x < width; x++)
                memcpy(out + x * channels, pixels + columns->pairs[2 * x].source * channels, channels * sizeof *out);
            return;
        }
        tfc_lerp_columns(width, columns->pairs, channels, pixels, spare + i * row_count);
    }
    tfc_lerp_rows(row_count, spare, spare + row_count, pair[1].weight, out);
}

static void crop_boxes(void *context, size_t begin, size_t end, int worker) {
    const job *j = context;
    const tfc_images *crops = &j->crops;
    for (size_t box = begin; box < end; box++) {
        samples rows, columns;
        sample_box(j, box, worker, &rows, &columns);
        if (rows.end - rows.first < crops->height || columns.end - columns.first < crops->width) {
            float *crop = tfc_pixel_at(crops, box * crops->height, 0);
            for (size_t i = 0; i < crops->height * crops->width * crops->channels; i++)
                crop[i] = j->extrapolation;
        }
        for (size_t y = rows.first; y < rows.end; y++)
            crop_row(j, rows.least, rows.pairs + 2 * (y - rows.first), &columns,
                     j->spare + (size_t)worker * spare_count(j),
                     tfc_pixel_at(crops, box * crops->height + y, columns.first));
    }
}

static TF_Code crop_shape(tfc_infer *c) {
    tfc_shape images;
    int64_t box_count, size[2];
    TFC_TRY(tfc_input_with_rank(c, 0, 4, &images));
    TFC_TRY(boxes_shape(c, 1, &box_count));
    TFC_TRY(tfc_input_image_size(c, 3, size));
    return tfc_set_output_shape(c, 0, TFC_SHAPE(box_count, size[0], size[1], images.dims[3]));
}

static TF_Code require_pixels(tfc_infer *c) {
    TFC_TRY(tfc_require_pixels(c, c->in[0].shape, "the input"));
    return tfc_require_pixels(c, c->out[0].shape.rank == 4 ? c->out[0].shape : c->in[1].shape, "the images and crops");
}

static TF_Code crop_run(const tfc_call *k) {
    job j;
    TFC_TRY(start_job(k, k->in[0], k->out[0], 1, &j));
    if (k->out[0]->count == 0)
        return TF_OK;
    if (!(j.spare = tfc_scratch(k, spare_count(&j), (size_t)tfc_pool_width(k->pool) * sizeof(float))))
        return TF_RESOURCE_EXHAUSTED;
    tfc_parallel_for(k->pool, j.crops.batch, 2 * (k->out[0]->count / j.crops.batch), crop_boxes, &j);
    return TF_OK;
}

const tfc_op tfc_op_CropAndResize = {
    .flags = TFC_OP_PURE, .shape = crop_shape, .prepare = require_pixels, .run = crop_run, .grad = tfc_crop_grad};

static TF_Code check_gradient(tfc_infer *c, int64_t box_count, tfc_shape images) {
    return tfc_require_shape(c, 0, TFC_SHAPE(box_count, TFC_UNKNOWN, TFC_UNKNOWN, images.dims[3]));
}

static TF_Code image_gradient_shape(tfc_infer *c) {
    tfc_shape images;
    int64_t box_count;
    TFC_TRY(boxes_shape(c, 1, &box_count));
    TFC_TRY(tfc_input_as_shape(c, 3, &images));
    TFC_TRY(tfc_merge_shapes(c, images, TFC_SHAPE(TFC_UNKNOWN, TFC_UNKNOWN, TFC_UNKNOWN, TFC_UNKNOWN), &images));
    TFC_TRY(check_gradient(c, box_count, images));
    return tfc_set_output_shape(c, 0, images);
}

/* Adds a row of a crop's gradients to a row of the image's, which starts at the box's least column. */
static void scatter_row(const float *gradients, float row_weight, const samples *columns, size_t channels,
                        double *sums) {
    for (size_t i = 0; i < 2 * (columns->end - columns->first); i++) {
        const tfc_tap *tap = &columns->pairs[i];
        for (size_t channel = 0; channel < channels; channel++)
            sums[tap->source * channels + channel] +=
                tap->weight * (row_weight * gradients[i / 2 * channels + channel]);
    }
}

static TF_Code image_gradient_run(const tfc_call *k) {
    job j;
    TFC_TRY(start_job(k, k->out[0], k->in[0], 1, &j));
    double *sums = tfc_new_sums(k);
    if (!sums)
        return TF_RESOURCE_EXHAUSTED;
    for (size_t box = 0; box < j.crops.batch; box++) {
        samples rows, columns;
        sample_box(&j, box, 0, &rows, &columns);
        for (size_t i = 0; i < 2 * (rows.end - rows.first); i++) {
            const float *gradients = tfc_pixel_at(&j.crops, box * j.crops.height + rows.first + i / 2, columns.first);
            size_t pixel = (rows.least + rows.pairs[i].source) * j.images.width + columns.least;
            scatter_row(gradients, rows.pairs[i].weight, &columns, j.images.channels, sums + pixel * j.images.channels);
        }
    }
    tfc_store_sums(k, sums);
    return TF_OK;
}

const tfc_op tfc_op_CropAndResizeGradImage = {
    .flags = TFC_OP_PURE, .shape = image_gradient_shape, .prepare = require_pixels, .run = image_gradient_run};

static TF_Code box_gradient_shape(tfc_infer *c) {
    tfc_shape images;
    int64_t box_count;
    TFC_TRY(tfc_input_with_rank(c, 1, 4, &images));
    TFC_TRY(boxes_shape(c, 2, &box_count));
    TFC_TRY(check_gradient(c, box_count, images));
    return tfc_set_output_shape(c, 0, TFC_SHAPE(box_count, 4));
}

/* Shares the gradient of a sample's position between the two ends of its box. */
static void add_to_ends(double slope, size_t sample, size_t crop_size, size_t image_size, double *ends) {
    double along = crop_size > 1 ? (double)sample / (double)(crop_size - 1) : 0.5;
    ends[0] += slope * (1 - along) * (double)(image_size - 1);
    ends[2] += slope * along * (double)(image_size - 1);
}

static void add_box_gradients(const job *j, size_t box, size_t y, const samples *rows, const samples *columns,
                              double *sums) {
    const tfc_tap *vertical = rows->pairs + 2 * (y - rows->first);
    size_t channels = j->images.channels;
    const float *lines[2];
    for (size_t i = 0; i < 2; i++)
        lines[i] = tfc_float_pixels(&j->images, rows->least + vertical[i].source, columns->least, columns->limit,
                                    j->spare + i * j->images.width * channels);
    for (size_t x = columns->first; x < columns->end; x++) {
        const tfc_tap *horizontal = columns->pairs + 2 * (x - columns->first);
        const float *gradients = tfc_pixel_at(&j->crops, box * j->crops.height + y, x);
        double down = 0, across = 0;
        for (size_t channel = 0; channel < channels; channel++) {
            size_t at[2] = {horizontal[0].source * channels + channel, horizontal[1].source * channels + channel};
            for (size_t i = 0; i < 2; i++) {
                down += gradients[channel] * horizontal[i].weight * (lines[1][at[i]] - lines[0][at[i]]);
                across += gradients[channel] * vertical[i].weight * (lines[i][at[1]] - lines[i][at[0]]);
            }
        }
        add_to_ends(down, y, j->crops.height, j->images.height, sums);
        add_to_ends(across, x, j->crops.width, j->images.width, sums + 1);
    }
}

static TF_Code box_gradient_run(const tfc_call *k) {
    job j;
    TFC_TRY(start_job(k, k->in[1], k->in[0], 2, &j));
    double *sums = tfc_new_sums(k);
    if (!sums ||
        !(j.spare = tfc_scratch(k, j.images.batch ? j.images.width * j.images.channels : 0, 2 * sizeof(float))))
        return TF_RESOURCE_EXHAUSTED;
    for (size_t box = 0; box < j.crops.batch; box++) {
        samples rows, columns;
        sample_box(&j, box, 0, &rows, &columns);
        for (size_t y = rows.first; y < rows.end; y++)
            add_box_gradients(&j, box, y, &rows, &columns, sums + 4 * box);
    }
    tfc_store_sums(k, sums);
    return TF_OK;
}

const tfc_op tfc_op_CropAndResizeGradBoxes = {
    .flags = TFC_OP_PURE, .shape = box_gradient_shape, .prepare = require_pixels, .run = box_gradient_run};
