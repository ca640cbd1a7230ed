/* The convolutions that TensorFlow 1's graph optimiser makes: of an image that is resized, and then padded by
 * mirroring. */
#include "ops/conv/convolution.h"

enum { AXES = 2 };

/* Where a position along one axis of the resampled image comes from. */
typedef struct sample {
    size_t low, high;
    float weight; /* Of the latter. */
} sample;

typedef struct resampling {
    int64_t resized[AXES], before[AXES];
    int64_t dims[4]; /* Of the padded image. */
    tfc_conv conv;
} resampling;

static bool is_reflected(tfc_attrs attrs) {
    return tfc_attr_is(attrs, "mode", "REFLECT");
}

static TF_Code find_resized(tfc_infer *c, tfc_shape image, resampling *out) {
    tfc_shape size = tfc_shape_slice(image, 1, 1 + AXES);
    if (tfc_attr_find(c->attrs, "resize_align_corners")) {
        TFC_TRY(tfc_require_rank(c, 1, 1));
        TFC_TRY(tfc_input_as_shape(c, 1, &size));
        TFC_TRY(tfc_merge_shapes(c, size, TFC_SHAPE(TFC_UNKNOWN, TFC_UNKNOWN), &size));
    }
    for (int i = 0; i < AXES; i++) {
        out->resized[i] = tfc_shape_dim(size, i);
        if (out->resized[i] == 0 || image.dims[1 + i] == 0)
            return tfc_invalid(c, "the image must have a height and a width, before and after resizing");
    }
    return TF_OK;
}

static TF_Code find_padded(tfc_infer *c, resampling *out) {
    const int input = c->input_count - 2;
    tfc_shape image, shape;
    int64_t *amounts;
    TFC_TRY(tfc_input_with_rank(c, 0, 4, &image));
    TFC_TRY(find_resized(c, image, out));
    TFC_TRY(tfc_merge_shapes(c, tfc_input_shape(c, input), TFC_SHAPE(4, 2), &shape));
    TFC_TRY(tfc_input_ints(c, input, &amounts));
    memcpy(out->dims, (int64_t[]){image.dims[0], TFC_UNKNOWN, TFC_UNKNOWN, image.dims[3]}, sizeof out->dims);
    if (amounts && (amounts[0] || amounts[1] || amounts[6] || amounts[7]))
        return tfc_invalid(c, "the batch and the channels cannot be padded");
    for (int i = 0; amounts && i < AXES; i++) {
        const int64_t before = amounts[2 * i + 2], after = amounts[2 * i + 3], length = out->resized[i];
        if (TFC_MIN(before, after) < 0 || (length >= 0 && TFC_MAX(before, after) > length - is_reflected(c->attrs)))
            return tfc_invalid(c, "an axis of length %lld cannot be mirrored by %lld and %lld", (long long)length,
                               (long long)before, (long long)after);
        out->before[i] = before;
        TFC_TRY(tfc_add_dims(c, length, before + after, &out->dims[1 + i]));
    }
    return TF_OK;
}

static TF_Code find_shapes(tfc_infer *c, resampling *r, tfc_window_spec *spec, tfc_shape *output) {
    tfc_shape filter;
    TFC_TRY(find_padded(c, r));
    TFC_TRY(tfc_read_conv_spec(c, spec));
    TFC_TRY(tfc_input_with_rank(c, c->input_count - 1, 4, &filter));
    return tfc_conv_output_shape(c, spec, (tfc_shape){4, r->dims}, filter, output);
}

static TF_Code resampled_shape(tfc_infer *c) {
    resampling r;
    tfc_window_spec spec;
    tfc_shape output;
    TFC_TRY(find_shapes(c, &r, &spec, &output));
    return tfc_set_output_shape(c, 0, output);
}

static TF_Code resampled_prepare(tfc_infer *c) {
    resampling *r = tfc_new_state(c, sizeof *r);
    tfc_window_spec spec;
    tfc_shape output;
    if (!r)
        return tfc_out_of_memory(c->status);
    TFC_TRY(find_shapes(c, r, &spec, &output));
    const int filter = c->input_count - 1;
    return tfc_prepare_conv(c, &spec, (tfc_shape){4, r->dims}, filter, tfc_input_shape(c, filter), &r->conv);
}

static sample *list_samples(const tfc_call *k, int axis) {
    const resampling *r = k->state;
    const int64_t length = k->in[0]->shape.dims[1 + axis], resized = r->resized[axis];
    const int64_t corner = tfc_attr_bool(k->attrs, "resize_align_corners") && resized > 1;
    const float scale = (float)(length - corner) / (float)(resized - corner);
    const int64_t repeats_edge = !is_reflected(k->attrs);
    sample *samples = tfc_scratch(k, (size_t)r->dims[1 + axis], sizeof *samples);
    for (int64_t i = 0; samples && i < r->dims[1 + axis]; i++) {
        int64_t at = i - r->before[axis];
        at = at < 0 ? -at - repeats_edge : at >= resized ? 2 * (resized - 1) - at + repeats_edge : at;
        const float position = (float)at * scale;
        const int64_t low = length == resized ? at : TFC_MIN((int64_t)position, length - 1);
        samples[i] = (sample){(size_t)low, (size_t)TFC_MIN(low + 1, length - 1),
                              length == resized ? 0 : position - floorf(position)};
    }
    return samples;
}

static double element(const tfc_tensor *x, size_t index) {
    return x->dtype == TF_FLOAT ? ((const float *)x->data)[index] : ((const double *)x->data)[index];
}

static double blend(double low, double high, float weight) {
    return weight == 0 ? low : low + (high - low) * weight;
}

static void resample_row(const tfc_tensor *x, size_t first_row, sample y, const sample *columns, size_t count,
                         double *out) {
    const size_t width = (size_t)x->shape.dims[2], channels = (size_t)x->shape.dims[3];
    const size_t top = (first_row + y.low) * width * channels, bottom = (first_row + y.high) * width * channels;
    for (size_t i = 0; i < count; i++) {
        for (size_t channel = 0; channel < channels; channel++) {
            const size_t left = columns[i].low * channels + channel, right = columns[i].high * channels + channel;
            *out++ = blend(blend(element(x, top + left), element(x, top + right), columns[i].weight),
                           blend(element(x, bottom + left), element(x, bottom + right), columns[i].weight), y.weight);
        }
    }
}

static TF_Code resampled_run(const tfc_call *k) {
    const resampling *r = k->state;
    const tfc_tensor *x = k->in[0];
    if (k->out[0]->count == 0)
        return TF_OK;
    tfc_tensor *padded;
    TFC_TRY(tfc_scratch_tensor(k, x->dtype, (tfc_shape){4, r->dims}, &padded));
    const size_t height = (size_t)r->dims[1], width = (size_t)r->dims[2], length = width * (size_t)r->dims[3];
    const sample *rows = list_samples(k, 0), *columns = list_samples(k, 1);
    double *row = tfc_scratch(k, length, sizeof *row);
    if (!rows || !columns || !row)
        return TF_RESOURCE_EXHAUSTED;
    for (size_t i = 0; i < (size_t)r->dims[0] * height; i++) {
        resample_row(x, i / height * (size_t)x->shape.dims[1], rows[i % height], columns, width, row);
        tfc_convert(length, TF_DOUBLE, row, x->dtype, tfc_tensor_at(padded, i * length));
    }
    return tfc_convolve(k, &r->conv, padded->data, k->out[0]->data);
}

#define RESAMPLED_OP                                                                                                   \
    .flags = TFC_OP_PURE | TFC_OP_WIDENS, .shape = resampled_shape, .prepare = resampled_prepare, .run = resampled_run

static const tfc_conv_op planar = {2, TFC_TO_OUTPUT};

const tfc_op tfc_op_FusedPadConv2D = {RESAMPLED_OP, .data = &planar};
const tfc_op tfc_op_FusedResizeAndPadConv2D = {RESAMPLED_OP, .data = &planar};
