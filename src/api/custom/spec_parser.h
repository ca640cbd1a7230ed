/* Reading the strings by which clients declare an op's attributes and arguments. What they give lives in `region`. */
#pragma once

#include "ir/op_def.h"

bool tfc_is_valid_op_name(const char *name);
TFC_NODISCARD TF_Code tfc_parse_attr_spec(const char *spec, tfc_region *region, tfc_attr_def *out, TF_Status *status);
/* `op` has all its attributes. One that gives the length of a list gets a minimum of 1, unless it has another. */
TFC_NODISCARD TF_Code tfc_parse_arg_spec(const char *spec, tfc_op_def *op, tfc_region *region, tfc_arg_def *out,
                                         TF_Status *status);
