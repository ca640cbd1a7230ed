/* Consecutive convolutions, run a band of rows at a time so that the images between them never leave the cache.
 *
 * Each stage but the last keeps its latest rows in a buffer. To compute a band, a stage asks the one before it for the
 * rows under its filter, of which the first few are usually still there. */
#include "ops/conv/convolution.h"

enum { BAND_PIXELS = 96 }; /* Of the last stage: enough to fill the tiles of a product. */

extern const tfc_op tfc_op__Conv, tfc_op__DepthwiseConv;

typedef struct stage {
    const tfc_conv *conv;
    int addend;        /* The input that holds it, or 0. */
    size_t band_rows;  /* How many it computes at a time. */
    size_t row_floats; /* Of its output. */
    size_t buffer;     /* Where that starts in a worker's memory. */
} stage;

typedef struct chain {
    int count;
    size_t worker_floats;
    stage stages[TFC_MOST_CHAINED];
} chain;

/* Runs the shape function of each stage, and with a `state` its prepare function too. */
static TF_Code infer_stages(tfc_infer *c, chain *state) {
    const tfc_attr_value list = tfc_attr_list(c->attrs, "stages", TF_ATTR_FUNC);
    tfc_fact image = c->in[0];
    for (int i = 0, next = 1; i < list.count; i++) {
        const tfc_op *op = strcmp(list.funcs[i].name, "_Conv") == 0 ? &tfc_op__Conv : &tfc_op__DepthwiseConv;
        const tfc_fact inputs[] = {image, c->in[next++]};
        tfc_infer part = *c;
        part.attrs = list.funcs[i].attrs;
        part.data = op->data;
        part.in = inputs;
        part.input_count = TFC_COUNT_OF(inputs);
        part.out = &image;
        image = tfc_fact_of_type(TF_FLOAT);
        TFC_TRY(op->shape(&part));
        const int addend = tfc_attr_int(part.attrs, "N") > 0 ? next++ : 0;
        if (!state)
            continue;
        TFC_TRY(op->prepare(&part));
        c->flops += part.flops;
        state->stages[state->count++] = (stage){part.state, addend};
    }
    return tfc_set_output_shape(c, 0, image.shape);
}

static TF_Code chain_shape(tfc_infer *c) {
    return infer_stages(c, NULL);
}

static const tfc_window_axis *height_of(const stage *s) {
    return &s->conv->window.axes[TFC_HEIGHT];
}

/* How many rows of input, padding included, lie under that many of output. */
static size_t rows_under(const tfc_window_axis *height, size_t rows) {
    return (rows - 1) * height->stride + (height->size - 1) * height->dilation + 1;
}

static TF_Code chain_prepare(tfc_infer *c) {
    chain *state = tfc_new_state(c, sizeof *state);
    if (!state)
        return tfc_out_of_memory(c->status);
    TFC_TRY(infer_stages(c, state));
    for (int i = state->count - 1; i >= 0; i--) {
        stage *s = &state->stages[i];
        const size_t width = s->conv->window.axes[TFC_WIDTH].output;
        s->row_floats = width * tfc_conv_outputs(s->conv);
        if (i == state->count - 1) {
            s->band_rows = tfc_divide_up(BAND_PIXELS, width);
            continue;
        }
        const stage *next = s + 1;
        s->band_rows = next->band_rows * height_of(next)->stride;
        s->buffer = state->worker_floats;
        const size_t rows = TFC_MIN(rows_under(height_of(next), next->band_rows), height_of(s)->output);
        state->worker_floats += tfc_round_up(rows * s->row_floats, TFC_ALIGNMENT / sizeof(float));
    }
    return TF_OK;
}

typedef struct row_range {
    size_t begin, end;
} row_range;

/* One thread's way down a strip of one image. */
typedef struct walker {
    tfc_call call; /* With no pool, and the following two. */
    tfc_region scratch;
    TF_Status status;
    float *memory;
    size_t image;
    row_range held[TFC_MOST_CHAINED];
} walker;

static TF_Code compute_rows(walker *w, int index, row_range rows, float *y);

/* Brings the rows to the start of a stage's buffer. They start no earlier than those that it holds. */
static TF_Code hold_rows(walker *w, int index, row_range rows, const float **out) {
    const stage *s = &((const chain *)w->call.state)->stages[index];
    const row_range held = w->held[index];
    float *buffer = w->memory + s->buffer;
    const size_t kept = held.end > rows.begin ? held.end - rows.begin : 0;
    if (kept > 0)
        memmove(buffer, buffer + (rows.begin - held.begin) * s->row_floats, kept * s->row_floats * sizeof *buffer);
    w->held[index] = rows;
    *out = buffer;
    return compute_rows(w, index, (row_range){rows.begin + kept, rows.end}, buffer + kept * s->row_floats);
}

/* A band is a convolution of its own, with fewer rows. */
static TF_Code compute_band(walker *w, int index, row_range rows, float *y) {
    const stage *s = &((const chain *)w->call.state)->stages[index];
    const tfc_window_axis *height = height_of(s);
    const size_t top = rows.begin * height->stride, first = TFC_MAX(top, height->padding) - height->padding;
    const size_t end = TFC_MIN(top + rows_under(height, rows.end - rows.begin) - height->padding, height->input);
    tfc_conv_data data = {.weights = s->conv->weights, .y = y};
    if (s->addend)
        data.addend = tfc_tensor_at(w->call.in[s->addend], (w->image * height->output + rows.begin) * s->row_floats);
    if (index > 0) {
        TFC_TRY(hold_rows(w, index - 1, (row_range){first, end}, &data.x));
    } else {
        const size_t row_floats = s->conv->window.axes[TFC_WIDTH].input * s->conv->window.channels;
        data.x = tfc_tensor_at(w->call.in[0], (w->image * height->input + first) * row_floats);
    }
    tfc_conv band = *s->conv;
    band.window.batch = 1;
    band.window.axes[TFC_HEIGHT].input = end - first;
    band.window.axes[TFC_HEIGHT].output = rows.end - rows.begin;
    band.window.axes[TFC_HEIGHT].padding += first - top;
    const TF_Code code = band.method->run(&w->call, &band, &data);
    tfc_region_reset(&w->scratch);
    return code;
}

static TF_Code compute_rows(walker *w, int index, row_range rows, float *y) {
    const stage *s = &((const chain *)w->call.state)->stages[index];
    for (size_t row = rows.begin; row < rows.end; row += s->band_rows) {
        const row_range band = {row, TFC_MIN(row + s->band_rows, rows.end)};
        TFC_TRY(compute_band(w, index, band, y + (row - rows.begin) * s->row_floats));
    }
    return TF_OK;
}

typedef struct job {
    walker *walkers;
    size_t strips; /* In each image. Where two meet, both compute the rows that they share. */
} job;

static void compute_strips(void *context, size_t begin, size_t end, int worker) {
    const job *j = context;
    walker *w = &j->walkers[worker];
    const chain *state = w->call.state;
    const stage *last = &state->stages[state->count - 1];
    const size_t height = height_of(last)->output;
    for (size_t item = begin; item < end && w->status.code == TF_OK; item++) {
        const size_t strip = item % j->strips;
        const row_range rows = {height * strip / j->strips, height * (strip + 1) / j->strips};
        w->image = item / j->strips;
        memset(w->held, 0, sizeof w->held);
        float *y = tfc_tensor_at(w->call.out[0], (w->image * height + rows.begin) * last->row_floats);
        w->status.code = compute_rows(w, state->count - 1, rows, y);
    }
}

static TF_Code chain_run(const tfc_call *k) {
    const chain *state = k->state;
    const size_t threads = (size_t)tfc_pool_width(k->pool), batch = state->stages[0].conv->window.batch;
    job j = {tfc_scratch(k, threads, sizeof(walker)), batch % threads == 0 || batch > 4 * threads ? 1 : threads};
    float *memory = tfc_scratch(k, threads, state->worker_floats * sizeof *memory);
    if (!j.walkers || !memory)
        return TF_RESOURCE_EXHAUSTED;
    for (size_t i = 0; i < threads; i++) {
        walker *w = &j.walkers[i];
        *w = (walker){*k, .memory = memory + i * state->worker_floats};
        w->call.pool = NULL;
        w->call.scratch = &w->scratch;
        w->call.status = &w->status;
    }
    tfc_parallel_for(k->pool, batch * j.strips, SIZE_MAX, compute_strips, &j);
    bool failed = false;
    for (size_t i = 0; i < threads; i++) {
        failed |= j.walkers[i].status.code != TF_OK;
        tfc_status_clear(&j.walkers[i].status);
        tfc_region_free(&j.walkers[i].scratch);
    }
    return failed ? tfc_out_of_memory(k->status) : TF_OK; /* A method can fail in no other way. */
}

/* Each stage names a fused 2-D convolution and has its attributes. Its constant filter is the next of the operands,
 * followed by its addend if it has one. Its padding is less than its filter spans. */
const tfc_op tfc_op__ConvChain = {
    .flags = TFC_OP_PURE,
    .shape = chain_shape,
    .prepare = chain_prepare,
    .run = chain_run,
    .signature = "_ConvChain(input: float, operands: N * float) -> (output: float) {N: int; stages: list(func)}",
};
