/* How ops reach a variable, through either a resource handle or a reference. */
#pragma once

#include "op/op.h"
#include "tensor/variable.h"

/* What is known of the shape of the variable's value. In a plan that is nothing, so kernels check shapes themselves. */
tfc_shape tfc_variable_shape(const tfc_infer *c, int input);
/* The same, and fails if the variable is known to hold another type. */
TFC_NODISCARD TF_Code tfc_typed_variable_shape(tfc_infer *c, int input, TF_DataType dtype, tfc_shape *shape);
/* Describes the output of an op that passes on the reference in input 0, if it is such an op. */
TFC_NODISCARD TF_Code tfc_set_reference_shape(tfc_infer *c, tfc_shape shape);

/* The present value, borrowed until the kernel returns. Fails unless it has that type; TFC_NO_DTYPE takes any. */
TFC_NODISCARD TF_Code tfc_read_input_variable(const tfc_call *k, int input, TF_DataType dtype,
                                              const tfc_tensor **value);
/* The same for a kernel that needs no elements, so that a weight stays packed. */
TFC_NODISCARD TF_Code tfc_peek_input_variable(const tfc_call *k, int input, TF_DataType dtype,
                                              const tfc_tensor **value);

/* Begins a write to the variable in input 0, which ends when the kernel returns. Passes on a reference. */
TFC_NODISCARD TF_Code tfc_write_input_variable(const tfc_call *k, tfc_variable **variable);

enum { TFC_MAX_EDITED_VARIABLES = 4 };
/* The same for inputs [0, count), which must have values of that type. Gives those, to be changed in place.
 * Handles and variants that go into them come from the last input. */
TFC_NODISCARD TF_Code tfc_edit_input_variables(const tfc_call *k, int count, TF_DataType dtype, tfc_tensor **values);
