/* Einsum's equations. */
#pragma once

#include "op/op.h"

/* The subscripts of one tensor. */
typedef struct tfc_subscripts {
    tfc_bytes equation;
    const char *text; /* Within the equation. */
    int named;        /* How many labels it spells out. */
    int ellipsis;     /* How many of them come before its ellipsis, or -1 if it has none. */
} tfc_subscripts;

typedef struct tfc_equation {
    tfc_subscripts inputs[2], output;
    int label_count;
    int64_t *sizes; /* By label; negative for one that is unknown or unused. */
    tfc_shape output_shape;
} tfc_equation;

/* Parses the node's equation, and checks the shapes of its first `input_count` inputs against it. */
TFC_NODISCARD TF_Code tfc_read_equation(tfc_infer *c, int input_count, tfc_equation *out);

/* The label of an axis of a tensor of that rank. A named one is the place where its character first stands in the
 * equation. The axes under an ellipsis have the labels from the equation's length up, the last axis first. */
int tfc_axis_label(const tfc_subscripts *term, int rank, int axis);
