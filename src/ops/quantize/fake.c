/* FakeQuant ops: floats that are rounded to the values of a quantized type. Models that were trained for quantization
 * run one after every layer. An op's data says where its range comes from. */
#include <math.h>

#include "op/op.h"

typedef enum range_source { FROM_ATTRIBUTES, FROM_SCALARS, FROM_VECTORS } range_source;
static const range_source from_attributes = FROM_ATTRIBUTES, from_scalars = FROM_SCALARS, from_vectors = FROM_VECTORS;

typedef struct options {
    range_source source;
    float lowest, highest; /* Levels. */
    float min, max;        /* If they are attributes. */
} options;

static TF_Code read_options(tfc_infer *c) {
    const int64_t bits = tfc_attr_int(c->attrs, "num_bits");
    options *o = tfc_new_state(c, sizeof *o);
    if (!o)
        return tfc_out_of_memory(c->status);
    if (bits < 2 || bits > 16)
        return tfc_invalid(c, "num_bits must be from 2 to 16");
    *o = (options){*(const range_source *)c->data, tfc_attr_bool(c->attrs, "narrow_range"), (float)((1 << bits) - 1),
                   tfc_attr_float(c->attrs, "min"), tfc_attr_float(c->attrs, "max")};
    return o->source != FROM_ATTRIBUTES || o->min < o->max ? TF_OK : tfc_invalid(c, "min must be below max");
}

/* Serves the gradients too, which take that of the result before the other inputs. */
static TF_Code fake_shape(tfc_infer *c) {
    const range_source source = *(const range_source *)c->data;
    const int values = c->input_count - (source == FROM_ATTRIBUTES ? 1 : 3);
    TFC_TRY(tfc_merge_shapes(c, tfc_input_shape(c, 0), tfc_input_shape(c, values), &c->out[0].shape));
    if (source == FROM_ATTRIBUTES)
        return TF_OK;
    TFC_TRY(tfc_require_min_rank(c, values, source == FROM_VECTORS));
    tfc_shape range = source == FROM_VECTORS ? TFC_SHAPE(tfc_shape_dim(c->out[0].shape, -1)) : TFC_SCALAR;
    for (int i = values + 1; i < c->input_count; i++)
        TFC_TRY(tfc_merge_shapes(c, range, tfc_input_shape(c, i), &range));
    for (int i = 1; i < c->output_count; i++)
        c->out[i].shape = range;
    return TF_OK;
}

/* A range that has been moved so that zero is exactly a level. */
typedef struct grid {
    float min, max, step, inverse_step, zero_level;
    bool is_unset; /* Variables start as zeros, and then zero is the only value. */
} grid;

static grid grid_of(const tfc_call *k, size_t channel) {
    const options *o = k->state;
    const bool has_inputs = o->source != FROM_ATTRIBUTES;
    const float min = has_inputs ? ((const float *)k->in[k->input_count - 2]->data)[channel] : o->min;
    const float max = has_inputs ? ((const float *)k->in[k->input_count - 1]->data)[channel] : o->max;
    const float steps = o->highest - o->lowest, step = (max - min) / steps, inverse_step = steps / (max - min);
    const float zero = roundf(fminf(fmaxf(o->lowest - min / step, o->lowest), o->highest));
    const float moved_min = (o->lowest - zero) * step;
    return (grid){
        moved_min,           (o->highest - zero) * step, step, inverse_step, floorf(-moved_min * inverse_step + 0.5F),
        min == 0 && max == 0};
}

enum { GRID_ARRAYS = 5, BLOCK = 1024 };

/* `values` has room for GRID_ARRAYS * length floats. */
static tfc_grid spell_grid(const tfc_call *k, size_t length, float *values) {
    float *min = values, *max = min + length, *step = max + length, *inverse_step = step + length;
    float *zero_level = inverse_step + length;
    const bool is_uniform = k->data != &from_vectors;
    grid g = {0};
    for (size_t i = 0; i < length; i++) {
        if (i == 0 || !is_uniform)
            g = grid_of(k, i);
        min[i] = g.min;
        max[i] = g.max;
        step[i] = g.step;
        inverse_step[i] = g.inverse_step;
        zero_level[i] = g.zero_level;
    }
    /* Ties fall as in TensorFlow, which divides by the step in one op and uses a fused multiply-add in the others. */
    return (tfc_grid){min, max, step, inverse_step, zero_level, is_uniform, .divides = k->data == &from_scalars};
}

typedef struct snapping {
    const tfc_call *k;
    tfc_grid grid;
    size_t run; /* The elements in an item of work. */
} snapping;

static void snap_runs(void *context, size_t begin, size_t end, int worker) {
    (void)worker;
    const snapping *s = context;
    const tfc_tensor *x = s->k->in[0];
    for (size_t first = begin * s->run; first < end * s->run; first += s->run)
        s->k->isa->typed->snap(TFC_MIN(s->run, x->count - first), tfc_tensor_at(x, first), &s->grid,
                               tfc_tensor_at(s->k->out[0], first));
}

static TF_Code fake_run(const tfc_call *k) {
    const bool is_uniform = k->data != &from_vectors;
    const size_t count = k->in[0]->count, channels = is_uniform ? 1 : k->in[1]->count;
    const size_t length = is_uniform ? TFC_GRID_COPIES : channels;
    if (count == 0)
        return TF_OK;
    float *values = tfc_scratch(k, length, GRID_ARRAYS * sizeof *values), *y = k->out[0]->data;
    if (!values)
        return TF_RESOURCE_EXHAUSTED;
    snapping s = {k, spell_grid(k, length, values), is_uniform ? BLOCK : TFC_MAX(channels, 1)};
    tfc_parallel_for(k->pool, tfc_divide_up(count, s.run), s.run / 4 + 1, snap_runs, &s);
    for (size_t channel = 0; channel < channels; channel++)
        if (grid_of(k, channel).is_unset)
            for (size_t i = channel; i < count; i += channels)
                y[i] = 0;
    return TF_OK;
}

/* The gradient goes to the input where that is within the range, and otherwise to the bound that it passed. */
static TF_Code gradient_run(const tfc_call *k) {
    const size_t channels = k->data == &from_vectors ? k->in[2]->count : 1;
    const float *dy = k->in[0]->data, *x = k->in[1]->data;
    float *dx = k->out[0]->data;
    for (size_t channel = 0; channel < channels; channel++) {
        const grid g = grid_of(k, channel);
        double to_bound[2] = {0, 0};
        for (size_t i = channel; i < k->in[0]->count; i += channels) {
            dx[i] = dy[i] * (float)(g.is_unset || (x[i] >= g.min && x[i] <= g.max));
            to_bound[0] += x[i] < g.min ? dy[i] : 0;
            to_bound[1] += x[i] > g.max ? dy[i] : 0;
        }
        for (int i = 0; i < 2 && k->data != &from_attributes; i++)
            ((float *)k->out[1 + i]->data)[channel] = g.is_unset ? 0 : (float)to_bound[i];
    }
    return TF_OK;
}

#define FAKE_OP(kernel, source)                                                                                        \
    {                                                                                                                  \
        .flags = TFC_OP_PURE | TFC_OP_TAKES_SYMBOLS, .shape = fake_shape, .prepare = read_options, .run = (kernel),    \
        .data = &(source)                                                                                              \
    }

const tfc_op tfc_op_FakeQuantWithMinMaxArgs = FAKE_OP(fake_run, from_attributes);
const tfc_op tfc_op_FakeQuantWithMinMaxVars = FAKE_OP(fake_run, from_scalars);
const tfc_op tfc_op_FakeQuantWithMinMaxVarsPerChannel = FAKE_OP(fake_run, from_vectors);
const tfc_op tfc_op_FakeQuantWithMinMaxArgsGradient = FAKE_OP(gradient_run, from_attributes);
const tfc_op tfc_op_FakeQuantWithMinMaxVarsGradient = FAKE_OP(gradient_run, from_scalars);
const tfc_op tfc_op_FakeQuantWithMinMaxVarsPerChannelGradient = FAKE_OP(gradient_run, from_vectors);
