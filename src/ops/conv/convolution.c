/* What all convolution ops share: their checks, the choice of a method, and running it. */
#include "ops/conv/convolution.h"

#include "compute/window/channels_first.h"

TF_Code tfc_read_conv_spec(tfc_infer *c, tfc_window_spec *spec) {
    const tfc_conv_op *op = c->data;
    const int rank = op->rank ? op->rank : tfc_attr_list(c->attrs, "strides", TF_ATTR_INT).count - 2;
    if (rank != 2 && rank != 3)
        return tfc_invalid(c, "strides must have 4 or 5 entries, not %d", rank + 2);
    return tfc_read_window_spec(c, rank, spec);
}

static TF_Code check_groups(tfc_infer *c, int64_t channels, int64_t group_inputs, int64_t outputs) {
    if (channels < 0 || group_inputs < 0)
        return TF_OK;
    if (channels == 0 || channels % group_inputs != 0)
        return tfc_invalid(c, "the input's %lld channels do not make groups of the filter's %lld", (long long)channels,
                           (long long)group_inputs);
    const int64_t groups = channels / group_inputs;
    if (outputs > 0 && outputs % groups != 0)
        return tfc_invalid(c, "%lld output channels cannot be shared among %lld groups", (long long)outputs,
                           (long long)groups);
    if (tfc_attr_find(c->attrs, "groups") && tfc_attr_int(c->attrs, "groups") != groups)
        return tfc_invalid(c, "the shapes make %lld groups, but the attribute says %lld", (long long)groups,
                           (long long)tfc_attr_int(c->attrs, "groups"));
    return TF_OK;
}

TF_Code tfc_conv_output_shape(tfc_infer *c, tfc_window_spec *spec, tfc_shape input, tfc_shape filter, tfc_shape *out) {
    const tfc_conv_op *op = c->data;
    for (int i = 0; i < spec->rank + !op->is_depthwise; i++)
        if (filter.dims[i] == 0)
            return tfc_invalid(c, "the filter must not be empty, but has shape %s", TFC_SHAPE_TEXT(filter));
    for (int i = 0; i < spec->rank; i++)
        spec->size[i] = filter.dims[i];
    int64_t channels = input.dims[tfc_channel_axis(spec)], outputs = tfc_shape_dim(filter, -1);
    if (op->is_depthwise) {
        TFC_TRY(tfc_merge_dims(c, channels, tfc_shape_dim(filter, -2), &channels));
        TFC_TRY(tfc_multiply_dims(c, channels, outputs, &outputs));
    } else {
        TFC_TRY(check_groups(c, channels, tfc_shape_dim(filter, -2), outputs));
    }
    return tfc_windowed_shape(c, spec, input, outputs, out);
}

static tfc_conv *new_conv(tfc_infer *c, const tfc_window_spec *spec, tfc_shape input, tfc_shape filter) {
    const tfc_conv_op *op = c->data;
    tfc_conv *conv = tfc_new_state(c, sizeof *conv);
    if (!conv)
        return NULL;
    *conv = (tfc_conv){c->runtime->isa, op->direction, *spec, tfc_window_of(spec, input)};
    conv->group_inputs = op->is_depthwise ? 1 : (size_t)tfc_shape_dim(filter, -2);
    conv->groups = conv->window.channels / conv->group_inputs;
    conv->group_outputs = (size_t)tfc_shape_dim(filter, -1) / (op->is_depthwise ? 1 : conv->groups);
    return conv;
}

static bool has_empty_tensor(const tfc_infer *c) {
    for (int i = 0; i < c->input_count; i++)
        if (tfc_shape_count(c->in[i].shape) == 0)
            return true;
    return tfc_shape_count(c->out[0].shape) <= 0;
}

static const tfc_conv_method *choose_method(const tfc_infer *c, const tfc_conv *conv) {
    static const tfc_conv_method *const methods[] = {&tfc_conv_depthwise, &tfc_conv_winograd_groups,
                                                     &tfc_conv_winograd,  &tfc_conv_abreast,
                                                     &tfc_conv_direct,    &tfc_conv_transposed};
    if (c->in[1].dtype != TF_FLOAT || c->runtime->float_blas || has_empty_tensor(c))
        return NULL;
    // NOLINTNEXTLINE(bugprone-sizeof-expression): it is an array of pointers
    for (size_t i = 0; i < TFC_COUNT_OF(methods); i++)
        if (methods[i]->suits(conv))
            return methods[i];
    return NULL;
}

static TF_Code pack_constant(tfc_infer *c, tfc_conv *conv, const tfc_tensor *filter) {
    const tfc_window_axis *axes = conv->window.axes;
    const size_t layout[] = {conv->groups, conv->group_inputs, axes[0].size,   axes[1].size,
                             axes[2].size, axes[0].stride,     axes[1].stride, axes[2].stride};
    const tfc_conv_packing packing = {conv, filter->data};
    const tfc_derivation derivation = {
        .source = filter,
        .recipe = {{(const char *)layout, sizeof layout},
                   {(const char *)conv->epilogue.scale,
                    conv->epilogue.scale ? conv->epilogue.channels * sizeof(float) : 0}},
        .size = conv->method->packed_floats(conv) * sizeof(float),
        .fill = conv->method->pack,
        .context = &packing,
    };
    return tfc_derive(c, &derivation, &conv->weights);
}

TF_Code tfc_prepare_conv(tfc_infer *c, const tfc_window_spec *spec, tfc_shape input, tfc_shape filter) {
    tfc_conv *conv = new_conv(c, spec, input, filter);
    if (!conv)
        return tfc_out_of_memory(c->status);
    const tfc_window *w = &conv->window;
    c->flops = 2.0 * (double)tfc_output_pixels(w) * (double)(tfc_window_taps(w) * w->channels * conv->group_outputs);
    const size_t channels = conv->direction == TFC_TO_INPUT ? w->channels : tfc_conv_outputs(conv);
    TFC_TRY(tfc_read_epilogue(c, channels, &conv->epilogue));
    conv->may_transform = c->runtime->optimize && tfc_input_constant(c, 1);
    conv->method = conv->epilogue.channels == channels ? choose_method(c, conv) : NULL;
    const tfc_tensor *constant = tfc_input_constant(c, 1);
    return conv->method && constant ? pack_constant(c, conv, constant) : TF_OK;
}

static TF_Code run_method(const tfc_call *k, const tfc_conv *conv) {
    tfc_conv_data data = {k->in[conv->direction == TFC_TO_INPUT ? 2 : 0]->data, conv->weights,
                          tfc_addend(k, &conv->epilogue), k->out[0]->data};
    if (!data.weights) {
        float *packed = tfc_scratch(k, conv->method->packed_floats(conv), sizeof(float));
        if (!packed)
            return TF_RESOURCE_EXHAUSTED;
        conv->method->pack(&(tfc_conv_packing){conv, k->in[1]->data}, packed);
        data.weights = packed;
    }
    return conv->method->run(k, conv, &data);
}

static TF_Code run_channels_last(const tfc_call *k) {
    const tfc_conv *conv = k->state;
    if (conv->method)
        return run_method(k, conv);
    tfc_tensor *result = k->out[0];
    const tfc_tensor *input = conv->direction == TFC_TO_INPUT ? result : k->in[0];
    const tfc_tensor *filter = conv->direction == TFC_TO_FILTER ? result : k->in[1];
    const tfc_tensor *output = conv->direction == TFC_TO_OUTPUT ? result : k->in[2];
    tfc_clear_elements(result->dtype, result->data, result->count);
    if (input->count > 0 && filter->count > 0 && output->count > 0)
        TFC_TRY(tfc_convolve_patches(k, conv, input, filter, output));
    tfc_apply_epilogue(k, &conv->epilogue);
    return TF_OK;
}

TF_Code tfc_run_conv(const tfc_call *k) {
    static const tfc_image_roles roles[] = {
        [TFC_TO_OUTPUT] = {.inputs = 1 << 0, .output = true},
        [TFC_TO_INPUT] = {.inputs = 1 << 2, .output = true},
        [TFC_TO_FILTER] = {.inputs = 1 << 0 | 1 << 2},
    };
    const tfc_conv *conv = k->state;
    return tfc_run_channels_last(k, &conv->spec, roles[conv->direction], run_channels_last);
}
