/* The FFT ops: one pass over the tensor for each of its last one to three axes. */
#include <inttypes.h>

#include "compute/numbers.h"
#include "compute/shapes.h"
#include "op/op.h"
#include "ops/signal/fft.h"

enum { MAX_AXES = 3 };

typedef struct transform {
    int axes;
    bool is_inverse, is_real;
} transform;

/* Strides count bytes. */
typedef struct line_axis {
    size_t extent, from, to;
} line_axis;

/* Tensors are seen as [batch, axes...]. Whatever the source has beyond the result's extents is cropped. */
typedef struct pass {
    tfc_fft fft;
    size_t from_step, to_step; /* Along a line, in real numbers. */
    size_t line_count;
    line_axis others[MAX_AXES]; /* Those along which the lines lie side by side, from the innermost outward. */
} pass;

typedef struct plan {
    pass passes[MAX_AXES];
    size_t spectrum_count; /* Of the elements between the passes of an inverse real transform. */
} plan;

static TF_Code complex_shape(tfc_infer *c) {
    const transform *t = c->data;
    TFC_TRY(tfc_require_min_rank(c, 0, t->axes));
    return tfc_unchanged_shape(c);
}

static TF_Code real_shape(tfc_infer *c) {
    const transform *t = c->data;
    tfc_shape input = tfc_input_shape(c, 0);
    int64_t *lengths, *dims;
    TFC_TRY(tfc_require_min_rank(c, 0, t->axes));
    TFC_TRY(tfc_require_shape(c, 1, TFC_SHAPE(t->axes)));
    TFC_TRY(tfc_input_ints(c, 1, &lengths));
    TFC_TRY(tfc_edit_output_shape(c, 0, input, &dims));
    for (int i = 0; dims && i < t->axes; i++) {
        int64_t *dim = &dims[input.rank - t->axes + i];
        if (lengths && lengths[i] < 0)
            return tfc_invalid(c, "fft_length has the negative element %" PRId64, lengths[i]);
        bool is_halved = lengths && lengths[i] > 0 && !t->is_inverse && i == t->axes - 1;
        *dim = !lengths ? TFC_UNKNOWN : is_halved ? lengths[i] / 2 + 1 : lengths[i];
    }
    return TF_OK;
}

static void set_strides(int axes, const int64_t *dims, size_t reals_per_element, size_t *strides) {
    strides[axes] = reals_per_element;
    for (int i = axes; i > 0; i--)
        strides[i - 1] = strides[i] * (size_t)dims[i - 1];
}

/* Leaves out axes of one element, and joins those that continue each other. */
static void add_line_axis(pass *p, int *count, line_axis axis) {
    p->line_count *= axis.extent;
    line_axis *inner = *count > 0 ? &p->others[*count - 1] : NULL;
    if (inner && axis.from == inner->from * inner->extent && axis.to == inner->to * inner->extent)
        inner->extent *= axis.extent;
    else if (axis.extent > 1)
        p->others[(*count)++] = axis;
}

/* The real pass is on the last axis, and comes first going forward and last going back. */
static TF_Code plan_passes(tfc_infer *c, const int64_t *lengths, const int64_t *spectrum_dims, plan *p) {
    const transform *t = c->data;
    tfc_shape input = tfc_input_shape(c, 0);
    const int64_t *from = input.dims + input.rank - t->axes;
    size_t batch = (size_t)tfc_shape_count(tfc_shape_slice(input, 0, input.rank - t->axes));
    for (int i = 0; i < t->axes; i++) {
        pass *next = &p->passes[i];
        const int along = t->is_inverse ? 1 + i : t->axes - i;
        tfc_fft_spec spec = {tfc_real_dtype(c->in[0].dtype), (size_t)lengths[along - 1], t->is_inverse,
                             t->is_real && along == t->axes};
        const int64_t *to = spec.is_real && spec.is_inverse ? lengths : spectrum_dims;
        size_t from_strides[1 + MAX_AXES], to_strides[1 + MAX_AXES];
        set_strides(t->axes, from, spec.is_real && !spec.is_inverse ? 1 : 2, from_strides);
        set_strides(t->axes, to, spec.is_real && spec.is_inverse ? 1 : 2, to_strides);
        next->from_step = from_strides[along];
        next->to_step = to_strides[along];
        next->line_count = 1;
        const size_t size = tfc_dtype_size(spec.precision);
        for (int axis = t->axes, count = 0; axis >= 0; axis--)
            if (axis != along)
                add_line_axis(next, &count,
                              (line_axis){axis > 0 ? (size_t)to[axis - 1] : batch, from_strides[axis] * size,
                                          to_strides[axis] * size});
        spec.is_lone = next->line_count == 1 && along == t->axes;
        TFC_TRY(tfc_fft_plan(&next->fft, spec, c->region, c->status));
        if (i == 0)
            p->spectrum_count = batch * to_strides[0] / 2;
        from = to;
    }
    return TF_OK;
}

static TF_Code fourier_prepare(tfc_infer *c) {
    const transform *t = c->data;
    tfc_shape input = tfc_input_shape(c, 0);
    const int64_t *dims = input.dims + input.rank - t->axes;
    if (tfc_real_dtype(c->in[0].dtype) != tfc_real_dtype(c->out[0].dtype))
        return tfc_invalid(c, "Treal and Tcomplex must have the same precision");
    int64_t lengths[MAX_AXES] = {0}, spectrum_dims[MAX_AXES] = {0};
    for (int i = 0; i < t->axes; i++) {
        lengths[i] = t->is_real ? tfc_tensor_int(tfc_input_value(c, 1), (size_t)i) : dims[i];
        spectrum_dims[i] = t->is_real && i == t->axes - 1 ? lengths[i] / 2 + 1 : lengths[i];
        int64_t needed = t->is_inverse ? spectrum_dims[i] : lengths[i];
        if (dims[i] != 0 && dims[i] < needed)
            return tfc_invalid(c, "fft_length needs %" PRId64 " elements along axis %d, but the input has shape %s",
                               needed, input.rank - t->axes + i, TFC_SHAPE_TEXT(input));
    }
    if (tfc_shape_count(input) == 0 || tfc_shape_count(c->out[0].shape) == 0)
        return TF_OK;
    plan *p = tfc_new_state(c, sizeof *p);
    return p ? plan_passes(c, lengths, spectrum_dims, p) : tfc_out_of_memory(c->status);
}

typedef struct job {
    const pass *pass;
    const char *from;
    char *to, *work;
} job;

/* A line's index along each of the other axes, and where it starts in both tensors. */
typedef struct cursor {
    size_t indices[MAX_AXES], from, to;
} cursor;

static cursor cursor_at(const pass *p, size_t line) {
    cursor c = {0};
    for (int i = 0; i < MAX_AXES && line > 0; line /= p->others[i++].extent) {
        c.indices[i] = line % p->others[i].extent;
        c.from += c.indices[i] * p->others[i].from;
        c.to += c.indices[i] * p->others[i].to;
    }
    return c;
}

static inline void advance(const pass *p, cursor *c) {
#pragma GCC unroll 3
    for (int i = 0; i < MAX_AXES; i++) {
        const line_axis *axis = &p->others[i];
        c->from += axis->from;
        c->to += axis->to;
        if (++c->indices[i] < axis->extent)
            return;
        c->from -= axis->extent * axis->from;
        c->to -= axis->extent * axis->to;
        c->indices[i] = 0;
    }
}

static void transform_groups(void *context, size_t begin, size_t end, int worker) {
    const job j = *(const job *)context;
    const pass *p = j.pass;
    const size_t most = p->fft.max_lines;
    cursor c = cursor_at(p, begin * most);
    tfc_fft_lines lines = {.from_step = p->from_step, .to_step = p->to_step};
    for (size_t group = begin; group < end; group++) {
        const size_t count = lines.count = TFC_MIN(p->line_count - group * most, most);
        for (size_t i = 0; i < count; i++, advance(p, &c)) {
            lines.from[i] = j.from + c.from;
            lines.to[i] = j.to + c.to;
        }
        p->fft.run(&p->fft, &lines, j.work + (size_t)worker * p->fft.work_bytes);
    }
}

static TF_Code fourier_run(const tfc_call *k) {
    const transform *t = k->data;
    const plan *p = k->state;
    if (!p) {
        tfc_clear_elements(k->out[0]->dtype, k->out[0]->data, k->out[0]->count);
        return TF_OK;
    }
    void *spectrum = k->out[0]->data;
    if (t->is_real && t->is_inverse && t->axes > 1 &&
        !(spectrum = tfc_scratch(k, p->spectrum_count, tfc_dtype_size(k->in[0]->dtype))))
        return TF_RESOURCE_EXHAUSTED;
    for (int i = 0; i < t->axes; i++) {
        const tfc_fft *fft = &p->passes[i].fft;
        job j = {&p->passes[i], i == 0 ? k->in[0]->data : spectrum, i == t->axes - 1 ? k->out[0]->data : spectrum,
                 tfc_scratch(k, (size_t)tfc_pool_width(k->pool), fft->work_bytes)};
        if (!j.work)
            return TF_RESOURCE_EXHAUSTED;
        tfc_parallel_for(k->pool, tfc_divide_up(j.pass->line_count, fft->max_lines), fft->cycles, transform_groups, &j);
    }
    return TF_OK;
}

#define FOURIER_OP(shape_function, ...)                                                                                \
    {                                                                                                                  \
        .flags = TFC_OP_PURE, .shape = (shape_function), .prepare = fourier_prepare, .run = fourier_run,               \
        .data = &(const transform){__VA_ARGS__},                                                                       \
    }

const tfc_op tfc_op_FFT = FOURIER_OP(complex_shape, .axes = 1);
const tfc_op tfc_op_FFT2D = FOURIER_OP(complex_shape, .axes = 2);
const tfc_op tfc_op_FFT3D = FOURIER_OP(complex_shape, .axes = 3);
const tfc_op tfc_op_IFFT = FOURIER_OP(complex_shape, .axes = 1, .is_inverse = true);
const tfc_op tfc_op_IFFT2D = FOURIER_OP(complex_shape, .axes = 2, .is_inverse = true);
const tfc_op tfc_op_IFFT3D = FOURIER_OP(complex_shape, .axes = 3, .is_inverse = true);
const tfc_op tfc_op_RFFT = FOURIER_OP(real_shape, .axes = 1, .is_real = true);
const tfc_op tfc_op_RFFT2D = FOURIER_OP(real_shape, .axes = 2, .is_real = true);
const tfc_op tfc_op_RFFT3D = FOURIER_OP(real_shape, .axes = 3, .is_real = true);
const tfc_op tfc_op_IRFFT = FOURIER_OP(real_shape, .axes = 1, .is_inverse = true, .is_real = true);
const tfc_op tfc_op_IRFFT2D = FOURIER_OP(real_shape, .axes = 2, .is_inverse = true, .is_real = true);
const tfc_op tfc_op_IRFFT3D = FOURIER_OP(real_shape, .axes = 3, .is_inverse = true, .is_real = true);
