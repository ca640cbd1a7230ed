/* What the segment reductions share with their gradients. Input 0 has the rows. */
#pragma once

#include "op/op.h"

/* What a segment's sum is divided by: nothing, its number of members, or the square root of that. */
typedef enum tfc_weighting { TFC_WEIGHT_NONE, TFC_WEIGHT_MEAN, TFC_WEIGHT_ROOT } tfc_weighting;

typedef struct tfc_segment_op {
    tfc_fold fold;
    tfc_weighting weighting;
} tfc_segment_op;

/* Divides the n elements of a row. Roots are for floats only. */
void tfc_weigh_segment(tfc_weighting weighting, TF_DataType dtype, size_t n, void *row, size_t members);

/* The output has `rows` rows, each shaped like input 0 without its first `skipped_axes`. Either may be unknown. */
TFC_NODISCARD TF_Code tfc_set_output_rows(tfc_infer *c, int output, int64_t rows, int skipped_axes);
/* Checks the shapes of the rows, the indices and the segment ids. */
TFC_NODISCARD TF_Code tfc_check_sparse_segments(tfc_infer *c);
