/* Transposes images around a kernel. */
#include "compute/window/channels_first.h"

#include "compute/strided.h"

/* `image` has the channels first, and is the source or the destination. */
static TF_Code move_channels(const tfc_call *k, int spatial_rank, const tfc_tensor *image, const tfc_tensor *from,
                             tfc_tensor *to) {
    if (image->count == 0)
        return TF_OK;
    const int axis = image->shape.rank - spatial_rank - 1;
    const int64_t batch = (int64_t)tfc_dims_product(image->shape, 0, axis), channels = image->shape.dims[axis];
    const int64_t pixels = (int64_t)image->count / batch / channels;
    const int64_t dims[] = {batch, from == image ? channels : pixels, from == image ? pixels : channels};
    return tfc_transpose(k, image->dtype, to->data, from->data, (tfc_shape){3, dims}, (const int64_t[]){0, 2, 1});
}

TF_Code tfc_run_channels_last(const tfc_call *k, const tfc_window_spec *spec, tfc_image_roles roles,
                              TF_Code (*run)(const tfc_call *k)) {
    if (!spec->channels_first)
        return run(k);
    const tfc_tensor *inputs[TFC_MAX_IMAGE_INPUTS];
    for (int i = 0; i < k->input_count; i++) {
        inputs[i] = k->in[i];
        if (roles.inputs >> i & 1) {
            tfc_tensor *moved;
            TFC_TRY(tfc_scratch_tensor(k, k->in[i]->dtype, k->in[i]->shape, &moved));
            TFC_TRY(move_channels(k, spec->rank, k->in[i], k->in[i], moved));
            inputs[i] = moved;
        }
    }
    tfc_tensor *output = k->out[0];
    if (roles.output)
        TFC_TRY(tfc_scratch_tensor(k, k->out[0]->dtype, k->out[0]->shape, &output));
    tfc_call inner = *k;
    inner.in = inputs;
    inner.out = &output;
    TFC_TRY(run(&inner));
    return roles.output ? move_channels(k, spec->rank, k->out[0], output, k->out[0]) : TF_OK;
}
