/* Laying out what each position of a sliding window sees. An op's data is its number of spatial axes. */
#include "compute/strided.h"
#include "compute/window/window.h"

static TF_Code patches_shape(tfc_infer *c) {
    const int rank = *(const int *)c->data;
    tfc_window_spec spec;
    tfc_shape image;
    TFC_TRY(tfc_read_window_spec(c, rank, &spec));
    TFC_TRY(tfc_input_with_rank(c, 0, rank + 2, &image));
    int64_t depth = tfc_shape_dim(image, -1);
    for (int i = 0; i < rank; i++)
        TFC_TRY(tfc_multiply_dims(c, depth, spec.size[i], &depth));
    return tfc_windowed_shape(c, &spec, image, depth, &c->out[0].shape);
}

static TF_Code patches_prepare(tfc_infer *c) {
    tfc_window_spec spec;
    TFC_TRY(tfc_read_window_spec(c, *(const int *)c->data, &spec));
    return tfc_keep_window(c, &spec);
}

/* Copies the patches at one position, of all the images. */
static TF_Code copy_patches(const tfc_call *k, const tfc_window *w, size_t position) {
    enum { RANK = TFC_WINDOW_AXES + 2 };
    tfc_axis axes[RANK] = {[RANK - 1] = {(int64_t)w->channels, 1, 1}};
    size_t to = position * tfc_window_taps(w) * w->channels, from = 0, to_step = w->channels, from_step = w->channels;
    for (int i = TFC_WINDOW_AXES - 1; i >= 0; i--) {
        const tfc_window_axis *axis = &w->axes[i];
        const tfc_tap_range taps = tfc_taps_inside(axis, position % axis->output);
        if (taps.count == 0)
            return TF_OK;
        axes[1 + i] = (tfc_axis){(int64_t)taps.count, (int64_t)to_step, (int64_t)(from_step * axis->dilation)};
        to += taps.first * to_step;
        from += taps.input * from_step;
        to_step *= axis->size;
        from_step *= axis->input;
        position /= axis->output;
    }
    axes[0] = (tfc_axis){(int64_t)w->batch, (int64_t)(k->out[0]->count / w->batch), (int64_t)from_step};
    return tfc_copy_strided(k, k->in[0]->dtype, tfc_tensor_at(k->out[0], to), tfc_tensor_at(k->in[0], from), RANK,
                            axes);
}

static TF_Code patches_run(const tfc_call *k) {
    const tfc_window *w = k->state;
    tfc_tensor *patches = k->out[0];
    if (patches->count == 0)
        return TF_OK;
    if (tfc_attr_is(k->attrs, "padding", "SAME"))
        TFC_TRY(tfc_fill(k, patches->dtype, patches->data, &tfc_zero_element, patches->count));
    const size_t positions = tfc_output_pixels(w) / w->batch;
    for (size_t i = 0; i < positions; i++)
        TFC_TRY(copy_patches(k, w, i));
    return TF_OK;
}

const tfc_op tfc_op_ExtractImagePatches = {.flags = TFC_OP_PURE,
                                           .shape = patches_shape,
                                           .prepare = patches_prepare,
                                           .run = patches_run,
                                           .data = &(const int){2}};
const tfc_op tfc_op_ExtractVolumePatches = {.flags = TFC_OP_PURE,
                                            .shape = patches_shape,
                                            .prepare = patches_prepare,
                                            .run = patches_run,
                                            .data = &(const int){3}};
