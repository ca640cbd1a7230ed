/* What TensorFlow's Xla* ops share. Each stands for one of XLA's operations, and is a function that is built for the
 * ranks of its inputs and the values of its static ones. */
#pragma once

#include "op/defined.h"
#include "ops/xla/lower/operations.h"

typedef struct xla_use {
    xla_builder *b;
    tfc_library *library;
    tfc_attrs attrs;
    xla_list inputs;
} xla_use;

/* An op's `data`. One of the two functions is set. */
typedef struct xla_client_op {
    tfc_definer definer;
    xla_value (*one)(const xla_use *u);
    xla_list (*several)(const xla_use *u);
    /* The inputs [first_static, first_static + static_count) give sizes and axes. A negative one counts from the end.
     */
    int first_static, static_count;
    bool keeps_rank; /* Output 0 has that of input 0, whatever the static inputs are. */
} xla_client_op;

TF_Code tfc_xla_client_define(const tfc_defined_use *use, tfc_function_name *name, TF_Status *status);
TF_Code tfc_xla_client_shape(tfc_infer *c);
TF_Code tfc_xla_client_run(const tfc_call *k);

#define XLA_CLIENT_OP(...)                                                                                             \
    {                                                                                                                  \
        .flags = TFC_OP_MAKES_OUTPUTS | TFC_OP_DEFINES_FUNCTION, .shape = tfc_xla_client_shape,                        \
        .run = tfc_xla_client_run, .data = &(const xla_client_op){{tfc_xla_client_define}, __VA_ARGS__},               \
    }
