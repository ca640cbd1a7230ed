/* Checking one use of an op or a function against its signature. */
#pragma once

#include "ir/fact.h"
#include "ir/op_def.h"

typedef struct tfc_operand {
    TF_DataType dtype; /* TFC_NO_DTYPE suits any argument. */
    bool is_ref;
} tfc_operand;

typedef struct tfc_use {
    const tfc_op_def *def;
    tfc_attrs attrs;
    int input_count;
    const tfc_operand *inputs;
    const int *arg_lengths; /* As in tfc_node_spec. */
} tfc_use;

typedef struct tfc_conformed {
    int attr_count, output_count;
    tfc_attr *attrs; /* The signature's in its order, then any others. They borrow from the use and the signature. */
    bool has_placeholders;
} tfc_conformed;

/* Infers attributes from the inputs, fills in defaults, and checks both. What it makes lives in `region`. */
TFC_NODISCARD TF_Code tfc_conform(const tfc_use *use, tfc_region *region, tfc_conformed *out, TF_Status *status);

/* Gives each output its type, under attributes that conform. */
void tfc_type_outputs(const tfc_op_def *def, tfc_attrs attrs, tfc_fact *outputs);

TFC_NODISCARD TF_Code tfc_check_operand(const tfc_arg_def *arg, TF_DataType wanted, tfc_operand given,
                                        TF_Status *status);
/* Whether the rank and dimensions are ones that a partly known shape can have. */
TFC_NODISCARD TF_Code tfc_check_partial_shape(tfc_shape shape, TF_Status *status);
