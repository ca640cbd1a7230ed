/* Einsum's equations. */
#pragma once

#include "op/op.h"

/* A named label is its character. The axes under an ellipsis have the labels from TFC_BROADCAST_LABEL up, the last
 * axis first. */
enum { TFC_BROADCAST_LABEL = 256 };

/* The subscripts of one tensor. */
typedef struct tfc_term {
    const char *text;
    int named;    /* How many labels it spells out. */
    int ellipsis; /* How many of them come before its ellipsis, or -1 if it has none. */
} tfc_term;

typedef struct tfc_equation {
    tfc_term inputs[2], output;
    int label_count;
    int64_t *sizes; /* By label; negative for one that is unknown or unused. */
    tfc_shape output_shape;
} tfc_equation;

/* Parses the node's equation, and checks the shapes of its first `input_count` inputs against it. */
TFC_NODISCARD TF_Code tfc_read_equation(tfc_infer *c, int input_count, tfc_equation *out);

/* The label of an axis of a tensor of that rank. */
int tfc_term_label(const tfc_term *term, int rank, int axis);
