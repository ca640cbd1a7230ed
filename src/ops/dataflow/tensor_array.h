/* The resource behind the TensorArray ops: elements that are each written once. In the array that collects another's
 * gradients, writes add up. */
#pragma once

#include "compute/held_tensors.h"

typedef struct tfc_array_slot {
    tfc_tensor *value; /* NULL stands for zeros. */
    tfc_shape shape;   /* Once written. It outlasts the value, for the gradient's sake. */
    bool is_written, is_read;
} tfc_array_slot;

typedef struct tfc_tensor_array {
    tfc_resource resource;
    tfc_region region; /* Holds the shapes and the gradient arrays. */
    TF_DataType dtype;
    tfc_shape element_shape, last_shape;
    TFC_VECTOR(tfc_array_slot) slots;
    size_t split_count; /* How many elements the last split or unpack wrote, or 0. */
    int order;          /* Of differentiation: 1 for the gradient of a plain array. */
    bool can_grow, clears_after_read, has_identical_shapes;
    bool is_gradient, has_summed, is_closed;
    tfc_map gradients; /* Their handles, by source. */
} tfc_tensor_array;

/* The open array in input 0, locked. Fails unless it has that type; TFC_NO_DTYPE takes any. */
TFC_NODISCARD TF_Code tfc_input_array(const tfc_call *k, TF_DataType dtype, tfc_tensor_array **array);
/* Makes output 0 a handle to a new, locked array. */
TFC_NODISCARD TF_Code tfc_output_array(const tfc_call *k, TF_DataType dtype, tfc_shape element_shape, size_t count,
                                       tfc_tensor_array **array);

/* Makes output 0 a handle to the array of gradients from `source`, whose elements have `prefix` before their shape. */
TFC_NODISCARD TF_Code tfc_output_gradient_array(const tfc_call *k, tfc_tensor_array *array, tfc_bytes source,
                                                tfc_shape prefix);

/* Adds to what is known of the elements. */
TFC_NODISCARD TF_Code tfc_array_refine_shape(const tfc_call *k, tfc_tensor_array *array, tfc_shape shape);
TFC_NODISCARD TF_Code tfc_array_write(const tfc_call *k, tfc_tensor_array *array, int64_t index,
                                      const tfc_tensor *value);
/* The value is borrowed until the kernel returns. */
TFC_NODISCARD TF_Code tfc_array_read(const tfc_call *k, tfc_tensor_array *array, int64_t index, tfc_tensor **value);
void tfc_array_close(tfc_tensor_array *array);
