/* Every version of the ops that parse examples comes down to a list of columns: features, and where each one goes. */
#pragma once

#include "op/op.h"

typedef enum tfc_example_layout { TFC_COLUMN_SPARSE, TFC_COLUMN_DENSE, TFC_COLUMN_RAGGED } tfc_example_layout;

typedef struct tfc_example_column {
    tfc_example_layout layout;
    bool is_list; /* Of a sequence: it has a feature for each step, not one for each example. */
    TF_DataType dtype;
    /* The values, and then a sparse column's indices and shape, a dense list's lengths (TFC_NO_PORT in the oldest op),
     * or a ragged column's splits, outermost first. */
    int outputs[3];

    /* For a dense column. */
    tfc_shape shape;     /* Of one feature. The first dimension is unknown if features may vary in length. */
    int64_t unit;        /* The elements in the known dimensions. */
    int default_input;   /* Unless it is a list. */
    bool may_be_missing; /* If it is a list. */

    tfc_bytes key;
    const struct tfc_example_column *source; /* The first column with this key. */
} tfc_example_column;

static inline bool tfc_feature_varies(const tfc_example_column *column) {
    return column->shape.rank > 0 && column->shape.dims[0] == TFC_UNKNOWN;
}

typedef struct tfc_example_plan {
    size_t count;
    tfc_example_column *columns;
    tfc_map by_key[2]; /* The sources, indexed by is_list. */
    bool is_sequence;
} tfc_example_plan;

/* The kernel, whose state is a plan. */
TF_Code tfc_parse_examples(const tfc_call *k);
