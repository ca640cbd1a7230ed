/* Broadcasts the parameters of distributions. */
#include "ops/random/parameters.h"

#include "compute/held_tensors.h"
#include "compute/random/stream.h"
#include "compute/shapes.h"
#include "compute/strided.h"

TF_Code tfc_batched_samples_shape(tfc_infer *c, int per_set) {
    tfc_shape batch = TFC_SCALAR;
    for (int i = c->input_count - per_set; i < c->input_count; i++)
        TFC_TRY(tfc_broadcast_shapes(c, batch, tfc_input_shape(c, i), &batch));
    TFC_TRY(tfc_sampled_shape(c));
    tfc_shape output = c->out[0].shape;
    if (batch.rank < 0 || output.rank < 0 || tfc_shape_count(output) == 0 ||
        (batch.rank <= output.rank &&
         tfc_shape_compatible(tfc_shape_slice(output, output.rank - batch.rank, output.rank), batch)))
        return TF_OK;
    return tfc_invalid(c, "shape must end with that of the parameters, %s, but is %s", TFC_SHAPE_TEXT(batch),
                       TFC_SHAPE_TEXT(output));
}

TF_Code tfc_read_parameters(const tfc_call *k, int per_set, tfc_parameters *out) {
    const tfc_tensor *const *inputs = k->in + k->input_count - per_set;
    tfc_shape batch = TFC_SCALAR;
    for (int i = 0; i < per_set; i++)
        TFC_TRY(tfc_broadcast_shapes(TFC_SHAPES_IN(k), batch, inputs[i]->shape, &batch));
    out->count = (size_t)tfc_shape_count(batch);
    double *sets = tfc_scratch(k, out->count, (size_t)per_set * sizeof *sets);
    for (int i = 0; i < per_set; i++) {
        double *values = tfc_scratch(k, inputs[i]->count, sizeof *values);
        tfc_axis *axes = tfc_scratch(k, (size_t)batch.rank, sizeof *axes);
        if (!sets || !values || !axes)
            return TF_RESOURCE_EXHAUSTED;
        tfc_convert(inputs[i]->count, inputs[i]->dtype, inputs[i]->data, TF_DOUBLE, values);
        tfc_broadcast_axes(batch, inputs[i]->shape, axes);
        for (int axis = 0; axis < batch.rank; axis++)
            axes[axis].to *= per_set;
        TFC_TRY(tfc_copy_strided(k, TF_DOUBLE, sets + i, values, batch.rank, axes));
    }
    out->sets = sets;
    return TF_OK;
}
