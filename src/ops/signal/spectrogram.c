/* AudioSpectrogram: the spectra of Hann-windowed frames. It works in double, because Mfcc takes the logarithm of bands
 * that lie below the rounding noise of a float transform. */
#include <math.h>

#include "op/op.h"
#include "ops/signal/fft.h"

typedef struct spectrogram {
    tfc_fft fft;
    size_t window_size, stride;
    bool is_squared;
    double *window;
} spectrogram;

static int64_t transform_length(int64_t window_size) {
    int64_t length = 1;
    while (length < window_size)
        length *= 2;
    return length;
}

static TF_Code spectrogram_shape(tfc_infer *c) {
    int64_t window_size = tfc_attr_int(c->attrs, "window_size"), stride = tfc_attr_int(c->attrs, "stride");
    if (window_size < 2 || window_size > INT32_MAX || stride < 1 || stride > INT32_MAX)
        return tfc_invalid(c, "window_size must be at least 2 and stride at least 1, and both must fit in int32");
    tfc_shape audio;
    TFC_TRY(tfc_input_with_rank(c, 0, 2, &audio));
    int64_t samples = audio.dims[0];
    int64_t frames = samples < 0 ? TFC_UNKNOWN : samples < window_size ? 0 : 1 + (samples - window_size) / stride;
    return tfc_set_output_shape(c, 0, TFC_SHAPE(audio.dims[1], frames, transform_length(window_size) / 2 + 1));
}

static TF_Code spectrogram_prepare(tfc_infer *c) {
    if (tfc_shape_count(c->out[0].shape) == 0)
        return TF_OK;
    size_t window_size = (size_t)tfc_attr_int(c->attrs, "window_size");
    spectrogram *s = tfc_new_state(c, sizeof *s);
    if (!s || !(s->window = tfc_region_new(c->region, double, window_size)))
        return tfc_out_of_memory(c->status);
    s->window_size = window_size;
    s->stride = (size_t)tfc_attr_int(c->attrs, "stride");
    s->is_squared = tfc_attr_bool(c->attrs, "magnitude_squared");
    for (size_t i = 0; i < window_size; i++)
        s->window[i] = 0.5 - 0.5 * cos(2 * M_PI * (double)i / (double)window_size);
    tfc_fft_spec spec = {TF_DOUBLE, (size_t)transform_length((int64_t)window_size), .is_real = true};
    return tfc_fft_plan(&s->fft, spec, c->region, c->status);
}

typedef struct job {
    const spectrogram *s;
    const float *audio;
    float *output;
    size_t channels, frames, bins;
    char *work;
    double *spectra; /* For each worker and line, room for a frame and then for its spectrum. */
} job;

/* `row` counts through the frames of each channel in turn. */
static void window_frame(const job *j, size_t row, double *frame) {
    const spectrogram *s = j->s;
    const float *audio = j->audio + row % j->frames * s->stride * j->channels + row / j->frames;
    for (size_t i = 0; i < s->window_size; i++)
        frame[i] = audio[i * j->channels] * s->window[i];
    memset(frame + s->window_size, 0, (s->fft.spec.length - s->window_size) * sizeof *frame);
}

static void store_magnitudes(const job *j, size_t row, const double *spectrum) {
    float *output = j->output + row * j->bins;
    for (size_t i = 0; i < j->bins; i++) {
        float power = (float)(spectrum[2 * i] * spectrum[2 * i] + spectrum[2 * i + 1] * spectrum[2 * i + 1]);
        output[i] = j->s->is_squared ? power : sqrtf(power);
    }
}

static void transform_rows(void *context, size_t begin, size_t end, int worker) {
    const job *j = context;
    const tfc_fft *fft = &j->s->fft;
    for (size_t row = begin; row < end; row += fft->max_lines) {
        tfc_fft_lines lines = {.count = TFC_MIN(fft->max_lines, end - row), .from_step = 1, .to_step = 2};
        for (size_t i = 0; i < lines.count; i++) {
            lines.from[i] = lines.to[i] = j->spectra + ((size_t)worker * fft->max_lines + i) * 2 * j->bins;
            window_frame(j, row + i, lines.to[i]);
        }
        fft->run(fft, &lines, j->work + (size_t)worker * fft->work_bytes);
        for (size_t i = 0; i < lines.count; i++)
            store_magnitudes(j, row + i, lines.to[i]);
    }
}

static TF_Code spectrogram_run(const tfc_call *k) {
    const spectrogram *s = k->state;
    if (!s)
        return TF_OK;
    const int64_t *dims = k->out[0]->shape.dims;
    size_t workers = (size_t)tfc_pool_width(k->pool);
    job j = {s, k->in[0]->data, k->out[0]->data, (size_t)dims[0], (size_t)dims[1], (size_t)dims[2]};
    j.work = tfc_scratch(k, workers, s->fft.work_bytes);
    j.spectra = tfc_scratch(k, workers * s->fft.max_lines, 2 * j.bins * sizeof(double));
    if (!j.work || !j.spectra)
        return TF_RESOURCE_EXHAUSTED;
    tfc_parallel_for(k->pool, j.channels * j.frames, s->fft.cycles, transform_rows, &j);
    return TF_OK;
}

const tfc_op tfc_op_AudioSpectrogram = {
    .flags = TFC_OP_PURE, .shape = spectrogram_shape, .prepare = spectrogram_prepare, .run = spectrogram_run};
