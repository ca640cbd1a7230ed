/* What all convolution ops share: their checks, the choice of a method, and running it. */
#include "ops/conv/convolution.h"

#include "compute/product/exact.h"
#include "compute/product/product.h"
#include "compute/window/channels_first.h"
#include "kernels/kept.h"
#include "ops/conv/interleaved.h"
#include "ops/conv/made_rows.h"
#include "ops/conv/taps.h"
#include "ops/conv/winograd_tiles.h"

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

static size_t input_count(const tfc_conv *conv) {
    return tfc_input_pixels(&conv->window) * conv->window.channels;
}

static size_t output_count(const tfc_conv *conv) {
    return tfc_output_pixels(&conv->window) * tfc_conv_outputs(conv);
}

static size_t result_count(const tfc_conv *conv) {
    return conv->direction == TFC_TO_INPUT ? input_count(conv) : output_count(conv);
}

static bool has_empty_tensor(const tfc_conv *conv) {
    return input_count(conv) == 0 || output_count(conv) == 0;
}

static const tfc_conv_method *choose_method(const tfc_conv *conv) {
    static const tfc_conv_method *const methods[] = {
        &tfc_conv_depthwise,
        TFC_TYPE_KERNELS ? &tfc_conv_stem : NULL,
        TFC_IF_KEPT(avx512, &tfc_conv_winograd_groups),
        &tfc_conv_winograd,
        TFC_TYPE_KERNELS ? &tfc_conv_strips : NULL,
        &tfc_conv_abreast,
        &tfc_conv_direct,
        TFC_IF_KEPT(_TransposedConv, &tfc_conv_transposed),
    };
    // NOLINTNEXTLINE(bugprone-sizeof-expression): it is an array of pointers
    for (size_t i = 0; i < TFC_COUNT_OF(methods); i++)
        if (methods[i] && methods[i]->suits(conv))
            return methods[i];
    return NULL;
}

static tfc_plain_method *choose_plain_method(const tfc_infer *c, const tfc_conv *conv, bool is_weight) {
    if (TFC_TYPE_KERNELS && tfc_suits_interleaving(conv))
        return tfc_convolve_interleaved;
    if (TFC_TYPE_KERNELS && !is_weight && tfc_suits_single_taps(c->runtime, conv, c->out[0].dtype))
        return tfc_convolve_single_taps;
    return tfc_convolve_patches;
}

/* All that a packed filter depends on. It leaves out the image, so that images of all sizes share one. */
typedef struct filter_recipe {
    const tfc_isa *isa;
    const tfc_conv_method *method;
    size_t groups, group_inputs, group_outputs;
    size_t sizes[TFC_WINDOW_AXES], strides[TFC_WINDOW_AXES];
    tfc_rounding rounding;
} filter_recipe;

static void transfer_filter(const void *recipe, tfc_transfer t) {
    filter_recipe r;
    memcpy(&r, recipe, sizeof r);
    tfc_conv conv = {r.isa, .groups = r.groups, .group_inputs = r.group_inputs, .group_outputs = r.group_outputs};
    conv.rounding = r.rounding;
    for (int i = 0; i < TFC_WINDOW_AXES; i++)
        conv.window.axes[i] = (tfc_window_axis){.size = r.sizes[i], .stride = r.strides[i]};
    r.method->transfer(&conv, t);
}

static void pack(const void *recipe, const void *plain, void *packed) {
    transfer_filter(recipe, (tfc_transfer){plain, packed, sizeof(float)});
}

static void unpack(const void *recipe, const void *packed, void *plain) {
    transfer_filter(recipe, (tfc_transfer){packed, plain, sizeof(float), .unpacks = true});
}

static TF_Code pack_filter(tfc_infer *c, tfc_conv *conv) {
    filter_recipe recipe = {conv->isa, conv->method, conv->groups, conv->group_inputs, conv->group_outputs};
    recipe.rounding = conv->rounding;
    for (int i = 0; i < TFC_WINDOW_AXES; i++) {
        recipe.sizes[i] = conv->window.axes[i].size;
        recipe.strides[i] = conv->window.axes[i].stride;
    }
    const tfc_packing packing = {
        .recipe = {(const char *)&recipe, sizeof recipe},
        .size = conv->method->packed_floats(conv) * sizeof(float),
        .pack = pack,
        .unpack = tfc_rounds(&conv->rounding) ? NULL : unpack,
        .panels = conv->method == &tfc_conv_direct && conv->groups == 1
                      ? tfc_panels_of(conv->isa->gemm, tfc_window_taps(&conv->window) * conv->group_inputs,
                                      conv->group_outputs)
                      : (tfc_panels){0},
        .is_rounded = tfc_rounds(&conv->rounding),
    };
    return tfc_pack_input(c, conv->filter_input, &packing, &conv->weights);
}

/* A filter of 16-bit floats stays so, unless a method for few channels suits it. Winograd's declines its short
 * mantissas.
 */
static TF_Code try_narrow_filter(tfc_infer *c, tfc_conv *conv) {
    if (conv->groups != 1 || (conv->method != &tfc_conv_direct && conv->method != &tfc_conv_winograd) ||
        tfc_rounds(&conv->rounding))
        return TF_OK;
    tfc_weight_matrices layout = {tfc_narrow_kernels_for(c, conv->filter_input, conv->group_inputs % 2 == 0)};
    if (!layout.kernels)
        return TF_OK;
    conv->narrow = layout.kernels;
    conv->method = &tfc_conv_direct;
    tfc_nest_axis(&layout.columns, conv->group_outputs, 1);
    tfc_nest_axis(&layout.rows, tfc_window_taps(&conv->window) * conv->group_inputs, conv->group_outputs);
    return tfc_pack_matrices(c, conv->filter_input, &layout, &conv->weights);
}

/* Winograd's method beats integers that are only twice as fast as floats, and any on few channels. It gains little on
 * the small images that the widest layers see. */
static bool is_left_to_winograd(const tfc_conv *conv, const tfc_integer_kernels *kernels) {
    enum { WIDEST_LAYER = 512 };
    const size_t least_inputs = kernels->speed > 3 ? 64 : kernels->speed > 2 ? 128 : WIDEST_LAYER;
    return tfc_winograd_applies(conv) && tfc_planes_of(conv).channels < least_inputs;
}

/* Pixels that a stride passes over are rounded too, so each must go into enough products on average. */
static bool pays_for_skipped_pixels(const tfc_conv *conv) {
    enum { LEAST_USES = 32 };
    double uses = (double)conv->group_outputs;
    for (int i = 0; i < TFC_WINDOW_AXES; i++)
        uses *= (double)conv->window.axes[i].size / (double)conv->window.axes[i].stride;
    return uses >= LEAST_USES;
}

/* Each phase of a transposed convolution rounds the image anew, so even the one with the fewest taps must be large. */
static bool pays_for_phases(const tfc_conv *conv) {
    enum { LEAST_WEIGHTS = 16384 };
    size_t weights = conv->group_inputs * conv->group_outputs;
    for (int i = 0; i < TFC_WINDOW_AXES; i++)
        weights *= conv->window.axes[i].size / conv->window.axes[i].stride;
    return weights >= LEAST_WEIGHTS;
}

/* Sets the method too, if the filter is rounded. */
static void choose_rounding(const tfc_infer *c, tfc_conv *conv) {
    if (!tfc_runtime_rounds(c->runtime) || conv->groups != 1 || is_left_to_winograd(conv, c->runtime->rounding))
        return;
    const size_t taps = tfc_window_taps(&conv->window), inputs = conv->group_inputs, outputs = conv->group_outputs;
    const bool is_forward = conv->direction == TFC_TO_OUTPUT;
    if (is_forward && pays_for_skipped_pixels(conv))
        conv->rounding = tfc_choose_rounding(c, conv->filter_input, taps, inputs, outputs);
    else if (tfc_phases_apply(conv) && pays_for_phases(conv))
        conv->rounding = tfc_choose_rounding(c, conv->filter_input, taps, outputs, inputs);
    if (tfc_rounds(&conv->rounding))
        conv->method = is_forward ? &tfc_conv_direct : &tfc_conv_transposed;
    if (conv->method || !is_forward)
        return;
    conv->rounding = tfc_choose_window_rounding(c, conv);
    if (tfc_rounds(&conv->rounding))
        conv->method = &tfc_conv_rounded_windows;
}

/* Sets the method and packs the filter, if that and the input lie on grids and integers are faster. */
static TF_Code try_exact_integers(tfc_infer *c, tfc_conv *conv) {
    if (conv->groups != 1 || !pays_for_skipped_pixels(conv))
        return TF_OK;
    const size_t taps = tfc_window_taps(&conv->window), outputs = conv->group_outputs;
    const tfc_matrix filter = {NULL, taps * conv->group_inputs, outputs, outputs, 1};
    tfc_exact_product exact;
    TFC_TRY(tfc_choose_exact(c, conv->epilogue.grid_input, conv->filter_input, filter, taps, &exact));
    if (!tfc_rounds(&exact.rounding) || is_left_to_winograd(conv, exact.rounding.kernels))
        return TF_OK;
    conv->rounding = exact.rounding;
    conv->method = &tfc_conv_direct;
    return tfc_pack_exact(c, conv->filter_input, &exact.weight, &conv->weights);
}

/* Where the windows of a transposed convolution tile each row exactly, the pixels of one are the channels of a wider
 * pixel, in the result and in the filter alike. One wide product is faster than a narrow one for each. */
static void merge_columns_of_window(tfc_conv *conv) {
    tfc_window_axis *width = &conv->window.axes[TFC_WIDTH];
    if (conv->direction != TFC_TO_INPUT || conv->groups != 1 || width->size != width->stride || width->dilation != 1 ||
        width->padding != 0 || width->input != width->output * width->stride)
        return;
    conv->group_inputs = conv->window.channels *= width->size;
    width->input = width->output;
    width->size = width->stride = 1;
}

TF_Code tfc_prepare_conv(tfc_infer *c, const tfc_window_spec *spec, tfc_shape input, int filter_input, tfc_shape filter,
                         tfc_conv *conv) {
    const tfc_conv_op *op = c->data;
    *conv = (tfc_conv){c->runtime->isa, op->direction, *spec, tfc_window_of(spec, input), .filter_input = filter_input};
    const tfc_window *w = &conv->window;
    conv->group_inputs = op->is_depthwise ? 1 : (size_t)tfc_shape_dim(filter, -2);
    conv->groups = w->channels / conv->group_inputs;
    conv->group_outputs = (size_t)tfc_shape_dim(filter, -1) / (op->is_depthwise ? 1 : conv->groups);
    c->flops += 2.0 * (double)tfc_output_pixels(w) * (double)(tfc_window_taps(w) * w->channels * conv->group_outputs);
    conv->epilogue = tfc_read_epilogue(c, filter_input + (conv->direction == TFC_TO_INPUT ? 2 : 1));
    const bool is_weight = tfc_input_is_weight(c, filter_input);
    conv->may_transform = c->runtime->optimize && is_weight;
    if (has_empty_tensor(conv))
        return tfc_ignore_input(c, filter_input);
    if (tfc_may_be_exact(&conv->epilogue))
        TFC_TRY(try_exact_integers(c, conv));
    if (conv->weights)
        return TF_OK;
    choose_rounding(c, conv);
    /* A rounded filter has one layout for all images. */
    if (TFC_KEEPS(_TransposedConv) && !tfc_rounds(&conv->rounding))
        merge_columns_of_window(conv);
    conv->plain_method = choose_plain_method(c, conv, is_weight);
    if (!conv->method && conv->plain_method == tfc_convolve_patches &&
        tfc_product_kernels(c->runtime, c->out[0].dtype) == conv->isa->gemm)
        conv->method = choose_method(conv);
    if (TFC_TYPE_KERNELS)
        TFC_TRY(try_narrow_filter(c, conv));
    return conv->method && is_weight && !conv->weights ? pack_filter(c, conv) : TF_OK;
}

TF_Code tfc_keep_conv(tfc_infer *c, const tfc_window_spec *spec, tfc_shape input, tfc_shape filter) {
    tfc_conv *conv = tfc_new_state(c, sizeof *conv);
    return conv ? tfc_prepare_conv(c, spec, input, 1, filter, conv) : tfc_out_of_memory(c->status);
}

TF_Code tfc_bind_conv_epilogue(const tfc_call *k, const tfc_conv *conv, tfc_epilogue *out) {
    const size_t channels = conv->direction == TFC_TO_INPUT ? conv->window.channels : tfc_conv_outputs(conv);
    const tfc_early_room room = conv->method->early_room
                                    ? conv->method->early_room(conv)
                                    : (tfc_early_room){channels, .copies = 1, .takes_addend = true};
    return tfc_bind_epilogue(k, &conv->epilogue, result_count(conv), room, out);
}

static TF_Code run_method(const tfc_call *k, const tfc_conv *conv, const float *source, float *result) {
    tfc_epilogue epilogue;
    TFC_TRY(tfc_bind_conv_epilogue(k, conv, &epilogue));
    tfc_conv_data data = {source, conv->weights, result, &epilogue};
    if (!data.weights) {
        float *packed = tfc_scratch(k, conv->method->packed_floats(conv), sizeof(float));
        if (!packed)
            return TF_RESOURCE_EXHAUSTED;
        conv->method->transfer(conv, (tfc_transfer){k->in[conv->filter_input]->data, packed, sizeof(float)});
        data.weights = packed;
    }
    return conv->method->run(k, conv, &data);
}

TF_Code tfc_convolve(const tfc_call *k, const tfc_conv *conv, const void *source, void *result) {
    if (conv->method)
        return run_method(k, conv, source, result);
    tfc_clear_elements(k->out[0]->dtype, result, result_count(conv));
    if (!has_empty_tensor(conv)) {
        void *only_read = (void *)source, *filter = k->in[conv->filter_input]->data;
        const bool is_forward = conv->direction == TFC_TO_OUTPUT;
        TFC_TRY(conv->plain_method(
            k, &(tfc_conv_tensors){conv, is_forward ? only_read : result, filter, is_forward ? result : only_read}));
    }
    return tfc_apply_epilogue(k, &conv->epilogue, result, result_count(conv));
}

static TF_Code run_channels_last(const tfc_call *k) {
    const tfc_conv *conv = k->state;
    tfc_tensor *result = k->out[0];
    if (conv->direction != TFC_TO_FILTER)
        return tfc_convolve(k, conv, k->in[conv->direction == TFC_TO_INPUT ? 2 : 0]->data, result->data);
    tfc_clear_elements(result->dtype, result->data, result->count);
    if (has_empty_tensor(conv))
        return TF_OK;
    return conv->plain_method(k, &(tfc_conv_tensors){conv, k->in[0]->data, result->data, k->in[2]->data});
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
