/* For ops that hold whole tensors as their elements, such as lists and queues, and so learn shapes only as they run. */
#pragma once

#include "op/op.h"

typedef TFC_VECTOR(tfc_tensor *) tfc_tensors;

/* New places are NULL, and those cut off are released. */
TFC_NODISCARD TF_Code tfc_tensors_resize(tfc_tensors *tensors, size_t count, TF_Status *status);
void tfc_tensors_free(tfc_tensors *tensors);

/* Makes *kept a copy that owns its dimensions, and frees those that it had. They are NULL only for an unknown rank. */
TFC_NODISCARD TF_Code tfc_shape_assign(tfc_shape *kept, tfc_shape shape, TF_Status *status);
void tfc_shape_free(tfc_shape shape);

/* Must precede storing `value` in a resource or a collection, for the sake of the rule on tfc_handle_role. */
TFC_NODISCARD TF_Code tfc_will_hold(void *holder, const tfc_tensor *value, TF_Status *status);

/* The least depth of a variant that holds `value`. */
int tfc_depth_to_hold(const tfc_tensor *value);

TFC_NODISCARD TF_Code tfc_tensor_zeros(TF_DataType dtype, tfc_shape shape, tfc_tensor **out, TF_Status *status);
/* Takes over a reference until the kernel returns. */
TFC_NODISCARD TF_Code tfc_release_on_return(const tfc_call *k, tfc_tensor *tensor);

/* These give an input's pieces, borrowed until the kernel returns. They share one block of memory and can be stored. */
TFC_NODISCARD TF_Code tfc_unstack_input(const tfc_call *k, int input, tfc_tensors *rows);
/* Cuts the first dimension into the sizes that the int64 vector `lengths` gives. */
TFC_NODISCARD TF_Code tfc_split_input(const tfc_call *k, int input, const tfc_tensor *lengths, tfc_tensors *pieces);

/* These make outputs out of elements of the outputs' type, where NULL stands for zeros. `shape` is what else is known
 * of the result's rows. They fail if the shapes disagree or stay unknown. */
TFC_NODISCARD TF_Code tfc_output_stacked(const tfc_call *k, int output, tfc_tensor *const *elements, size_t count,
                                         tfc_shape shape);
/* Output 1 has the first dimension of each element already. */
TFC_NODISCARD TF_Code tfc_output_concatenated(const tfc_call *k, tfc_tensor *const *elements, size_t count,
                                              tfc_shape shape);
