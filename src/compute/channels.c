/* Sums by channel. */
#include "compute/channels.h"

#include "compute/reduce.h"

TF_Code tfc_sum_channels(const tfc_call *k, const tfc_channels *channels, TF_DataType dtype, const void *in,
                         void *out) {
    const tfc_reduction *reduction =
        tfc_reduction_new(k->scratch, (tfc_shape){3, channels->dims}, (const bool[]){true, false, true});
    return reduction ? tfc_reduce(k, reduction, TFC_FOLD_SUM, dtype, in, out) : tfc_out_of_memory(k->status);
}
