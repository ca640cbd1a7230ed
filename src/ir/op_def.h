/* The signature of an op or a function. Strings that do not apply are NULL. */
#pragma once

#include "ir/attr.h"

typedef struct tfc_arg_def {
    const char *name;
    TF_DataType type; /* TFC_NO_DTYPE where an attribute gives it. */
    const char *type_attr, *number_attr, *type_list_attr;
    bool is_ref;
} tfc_arg_def;

typedef struct tfc_attr_def {
    const char *name;
    TF_AttrType type;
    bool is_list;
    bool has_minimum;
    bool is_recent;                      /* TensorFlow 2.19 lacks it, so exports leave its default out. */
    int64_t minimum;                     /* Of an int, or of a list's length. */
    const tfc_attr_value *default_value; /* NULL if it is required. */
    const tfc_attr_value *allowed;       /* A list of strings or types, or NULL. */
} tfc_attr_def;

typedef struct tfc_op_def {
    const char *name;
    int input_count, output_count, attr_count;
    const tfc_arg_def *inputs, *outputs;
    const tfc_attr_def *attrs;
    bool is_stateful, is_commutative, is_aggregate, allows_uninitialized_input, is_distributed_communication;
    int removed_in;          /* The graph version from which it is refused, or 0. */
    const char *description; /* Only a function has one. */
} tfc_op_def;

/* Both give NULL if there is none of that name. */
const tfc_attr_def *tfc_op_def_attr(const tfc_op_def *op, const char *name);
const tfc_arg_def *tfc_find_arg(const tfc_arg_def *args, int count, tfc_bytes name);

static inline bool tfc_arg_is_list(const tfc_arg_def *arg) {
    return arg->number_attr || arg->type_list_attr;
}

/* How many tensors an argument stands for under these attributes, and the type of one of them. */
int64_t tfc_arg_length(const tfc_arg_def *arg, tfc_attrs attrs);
TF_DataType tfc_arg_type(const tfc_arg_def *arg, tfc_attrs attrs, int index);
