/* Datasets that only say how to compute another: in the background, on which threads, or rewritten. None changes the
 * elements, so each is its input. */
#include "ops/data/dataset.h"

static TF_Code hint_run(const tfc_call *k) {
    const tfc_dataset *input;
    TFC_TRY(tfc_dataset_in(k->in[0], &input, k->status));
    *(tfc_dataset **)k->out[0]->data = tfc_object_retain(input);
    return TF_OK;
}

#define HINT                                                                                                           \
    { .shape = tfc_scalar_shapes, .run = hint_run }

const tfc_op tfc_op_PrefetchDataset = HINT;
const tfc_op tfc_op_OptionsDataset = HINT;
const tfc_op tfc_op_ModelDataset = HINT;
const tfc_op tfc_op_OptimizeDataset = HINT;
const tfc_op tfc_op_FinalizeDataset = HINT;
const tfc_op tfc_op_MaxIntraOpParallelismDataset = HINT;
const tfc_op tfc_op_ExperimentalMaxIntraOpParallelismDataset = HINT;
const tfc_op tfc_op_PrivateThreadPoolDataset = HINT;
const tfc_op tfc_op_ExperimentalPrivateThreadPoolDataset = HINT;
const tfc_op tfc_op_NonSerializableDataset = HINT;
const tfc_op tfc_op_ExperimentalNonSerializableDataset = HINT;
const tfc_op tfc_op_RewriteDataset = HINT;
const tfc_op tfc_op_OptimizeDatasetV2 = HINT;
const tfc_op tfc_op_WrapDatasetVariant = HINT;
const tfc_op tfc_op_UnwrapDatasetVariant = HINT;
