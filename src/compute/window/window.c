/* Window attributes, and the shapes and geometry that follow from them. */
#include "compute/window/window.h"

TF_Code tfc_read_spatial_list(tfc_infer *c, const tfc_window_spec *spec, const char *name, tfc_shape list,
                              int64_t out[TFC_WINDOW_AXES]) {
    if (list.rank != spec->rank + 2)
        return tfc_invalid(c, "%s must have %d entries, not %d", name, spec->rank + 2, list.rank);
    for (int i = 0; i < list.rank; i++)
        if (list.dims[i] < 1 || list.dims[i] > INT32_MAX)
            return tfc_invalid(c, "%s must be positive 32-bit integers, but holds %lld", name, (long long)list.dims[i]);
    const bool ignores_channels = tfc_node_is(c->node, "MaxPoolWithArgmax"); /* As TensorFlow's does. */
    if (list.dims[0] != 1 || (list.dims[tfc_channel_axis(spec)] != 1 && !ignores_channels))
        return tfc_fail(c->status, TF_UNIMPLEMENTED, "%s must be 1 for the batch and the channels, but is %s", name,
                        TFC_SHAPE_TEXT(list));
    for (int i = 0; i < spec->rank; i++)
        out[i] = list.dims[tfc_spatial_axis(spec, i)];
    return TF_OK;
}

/* Leaves `out` alone if the op has no such attribute. */
static TF_Code read_list_attr(tfc_infer *c, const tfc_window_spec *spec, const char *name,
                              int64_t out[TFC_WINDOW_AXES]) {
    if (!tfc_attr_find(c->attrs, name))
        return TF_OK;
    const tfc_attr_value list = tfc_attr_list(c->attrs, name, TF_ATTR_INT);
    return tfc_read_spatial_list(c, spec, name, (tfc_shape){list.count, list.ints}, out);
}

static TF_Code read_explicit_padding(tfc_infer *c, tfc_window_spec *spec) {
    const tfc_attr_value list = tfc_attr_list(c->attrs, "explicit_paddings", TF_ATTR_INT);
    const int wanted = spec->padding == TFC_PADDING_EXPLICIT ? 2 * (spec->rank + 2) : 0;
    if (list.count != wanted)
        return tfc_invalid(c, "with this padding, explicit_paddings must have %d entries, not %d", wanted, list.count);
    for (int i = 0; i < list.count; i++) {
        const int axis = i / 2;
        if (list.ints[i] < 0 || list.ints[i] > INT32_MAX)
            return tfc_invalid(c, "explicit_paddings holds %lld, which is out of range", (long long)list.ints[i]);
        if (axis != 0 && axis != tfc_channel_axis(spec))
            (i % 2 ? spec->after : spec->before)[axis - tfc_spatial_axis(spec, 0)] = list.ints[i];
        else if (list.ints[i] != 0)
            return tfc_invalid(c, "explicit_paddings must be 0 for the batch and the channels");
    }
    return TF_OK;
}

TF_Code tfc_read_window_spec(tfc_infer *c, int rank, tfc_window_spec *spec) {
    if (tfc_attr_is(c->attrs, "data_format", "NCHW_VECT_C"))
        return tfc_invalid(c, "the format NCHW_VECT_C is for GPUs only");
    *spec = (tfc_window_spec){
        .rank = rank,
        .channels_first = tfc_attr_is(c->attrs, "data_format", "NCHW") ||
                          tfc_attr_is(c->attrs, "data_format", "NCDHW") ||
                          tfc_attr_is(c->attrs, "data_format", "CHANNELS_FIRST"),
        .size = {TFC_UNKNOWN, TFC_UNKNOWN, TFC_UNKNOWN},
        .stride = {TFC_UNKNOWN, TFC_UNKNOWN, TFC_UNKNOWN},
        .dilation = {1, 1, 1},
    };
    if (tfc_attr_is(c->attrs, "padding", "SAME"))
        spec->padding = TFC_PADDING_SAME;
    else if (tfc_attr_is(c->attrs, "padding", "EXPLICIT"))
        spec->padding = TFC_PADDING_EXPLICIT;
    TFC_TRY(read_explicit_padding(c, spec));
    TFC_TRY(read_list_attr(c, spec, "ksize", spec->size));
    TFC_TRY(read_list_attr(c, spec, "ksizes", spec->size));
    TFC_TRY(read_list_attr(c, spec, "strides", spec->stride));
    TFC_TRY(read_list_attr(c, spec, "rates", spec->dilation));
    const bool may_omit_dilations = tfc_node_is(c->node, "Conv");
    if (may_omit_dilations && tfc_attr_list(c->attrs, "dilations", TF_ATTR_INT).count == 0)
        return TF_OK;
    return read_list_attr(c, spec, "dilations", spec->dilation);
}

/* How many inputs a window spans. */
static int64_t extent(const tfc_window_spec *spec, int i) {
    return (spec->size[i] - 1) * spec->dilation[i] + 1;
}

/* By how much the padded input is longer than a window. */
static int64_t room(const tfc_window_spec *spec, int i, int64_t input) {
    return input + spec->before[i] + spec->after[i] - extent(spec, i);
}

static int64_t output_length(const tfc_window_spec *spec, int i, int64_t input) {
    const int64_t stride = spec->stride[i];
    return spec->padding == TFC_PADDING_SAME ? (input + stride - 1) / stride : (room(spec, i, input) + stride) / stride;
}

static int64_t symbolic_output_length(tfc_symbols *symbols, const tfc_window_spec *spec, int i, int64_t input) {
    const int64_t stride = spec->stride[i];
    const int64_t added = spec->padding == TFC_PADDING_SAME ? stride - 1 : room(spec, i, 0) + stride;
    const int64_t dividend = tfc_combine_sizes(symbols, TFC_SIZE_ADD, input, added);
    return tfc_combine_dims(symbols, TFC_SIZE_FLOOR_DIVIDE, dividend, stride);
}

static TF_Code checked_output_length(tfc_infer *c, const tfc_window_spec *spec, int i, int64_t input, int64_t *out) {
    const bool is_same = spec->padding == TFC_PADDING_SAME;
    *out = TFC_UNKNOWN;
    if (input > INT64_MAX / 4 || spec->size[i] > INT32_MAX)
        return tfc_invalid(c, "spatial axis %d is too long", i);
    if (input == TFC_UNKNOWN || spec->stride[i] < 0 || (spec->size[i] < 0 && !is_same))
        return TF_OK;
    if (tfc_is_symbol(input)) {
        *out = symbolic_output_length(c->symbols, spec, i, input);
        return TF_OK;
    }
    *out = output_length(spec, i, input);
    /* TensorFlow refuses a window that overhangs when it builds a graph, but later only one that overhangs far. */
    if (!is_same && (c->trusts_declarations ? room(spec, i, input) : *out) < 0)
        return tfc_invalid(c, "a window that spans %lld does not fit spatial axis %d, of length %lld",
                           (long long)extent(spec, i), i, (long long)input);
    return TF_OK;
}

TF_Code tfc_windowed_shape(tfc_infer *c, const tfc_window_spec *spec, tfc_shape image, int64_t channels,
                           tfc_shape *out) {
    int64_t *dims;
    TFC_TRY(tfc_new_dims(c, spec->rank + 2, &dims));
    dims[0] = image.dims[0];
    dims[tfc_channel_axis(spec)] = channels;
    for (int i = 0; i < spec->rank; i++) {
        const int axis = tfc_spatial_axis(spec, i);
        TFC_TRY(checked_output_length(c, spec, i, image.dims[axis], &dims[axis]));
    }
    *out = (tfc_shape){spec->rank + 2, dims};
    return TF_OK;
}

tfc_window tfc_window_of(const tfc_window_spec *spec, tfc_shape image) {
    const tfc_window_axis unit = {.input = 1, .output = 1, .size = 1, .stride = 1, .dilation = 1};
    tfc_window w = {(size_t)image.dims[0], (size_t)image.dims[tfc_channel_axis(spec)], {unit, unit, unit}};
    for (int i = 0; i < spec->rank; i++) {
        const int64_t input = image.dims[tfc_spatial_axis(spec, i)], output = output_length(spec, i, input);
        const int64_t overhang = (output - 1) * spec->stride[i] - room(spec, i, input);
        w.axes[TFC_WINDOW_AXES - spec->rank + i] = (tfc_window_axis){
            .input = (size_t)input,
            .output = (size_t)output,
            .size = (size_t)spec->size[i],
            .stride = (size_t)spec->stride[i],
            .dilation = (size_t)spec->dilation[i],
            .padding = (size_t)(spec->padding == TFC_PADDING_SAME ? TFC_MAX(overhang, 0) / 2 : spec->before[i]),
        };
    }
    return w;
}
