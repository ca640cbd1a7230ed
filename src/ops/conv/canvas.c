/* Pads images with zeros. */
#include "ops/conv/canvas.h"

bool tfc_canvas_lay_out(tfc_canvas *v) {
    enum { MOST_GROWTH = 16, NEGLIGIBLE_FLOATS = 1 << 16 };
    size_t floats = v->channels, image_floats = v->channels;
    for (int i = TFC_WINDOW_AXES - 1; i >= 0; i--) {
        v->strides[i] = floats;
        image_floats *= v->image[i];
        if (!tfc_checked_mul(floats, v->padded[i], &floats))
            return false;
    }
    v->image_stride = floats;
    return floats <= NEGLIGIBLE_FLOATS || floats / MOST_GROWTH <= image_floats;
}

static bool has_border(const tfc_canvas *v) {
    return memcmp(v->image, v->padded, sizeof v->image) != 0;
}

typedef struct painting {
    const tfc_canvas *canvas;
    const float *x;
    float *padded;
} painting;

static void paint_rows(void *context, size_t begin, size_t end, int worker) {
    (void)worker;
    const painting *job = context;
    const tfc_canvas *v = job->canvas;
    const size_t left = v->before[TFC_WIDTH] * v->channels, middle = v->image[TFC_WIDTH] * v->channels;
    const size_t length = v->strides[TFC_HEIGHT];
    for (size_t row = begin; row < end; row++) {
        const size_t plane = row / v->padded[TFC_HEIGHT], image = plane / v->padded[TFC_DEPTH];
        const size_t y = row % v->padded[TFC_HEIGHT] - v->before[TFC_HEIGHT]; /* These wrap in the border. */
        const size_t z = plane % v->padded[TFC_DEPTH] - v->before[TFC_DEPTH];
        float *to = job->padded + row * length;
        if (y >= v->image[TFC_HEIGHT] || z >= v->image[TFC_DEPTH]) {
            memset(to, 0, length * sizeof *to);
            continue;
        }
        const size_t source_row = (image * v->image[TFC_DEPTH] + z) * v->image[TFC_HEIGHT] + y;
        memset(to, 0, left * sizeof *to);
        memcpy(to + left, job->x + source_row * middle, middle * sizeof *to);
        memset(to + left + middle, 0, (length - left - middle) * sizeof *to);
    }
}

const float *tfc_canvas_paint(const tfc_call *k, const tfc_canvas *v, const float *x) {
    if (!has_border(v))
        return x;
    painting job = {v, x, tfc_scratch(k, v->batch, v->image_stride * sizeof(float))};
    if (job.padded)
        tfc_parallel_for(k->pool, v->batch * v->padded[TFC_DEPTH] * v->padded[TFC_HEIGHT],
                         v->strides[TFC_HEIGHT] / 8 + 50, paint_rows, &job);
    return job.padded;
}

size_t tfc_list_tap_offsets(const size_t counts[TFC_WINDOW_AXES], const size_t steps[TFC_WINDOW_AXES],
                            size_t *offsets) {
    size_t count = 0;
    for (size_t z = 0; z < counts[TFC_DEPTH]; z++)
        for (size_t y = 0; y < counts[TFC_HEIGHT]; y++)
            for (size_t x = 0; x < counts[TFC_WIDTH]; x++)
                offsets[count++] = z * steps[TFC_DEPTH] + y * steps[TFC_HEIGHT] + x * steps[TFC_WIDTH];
    return count;
}
