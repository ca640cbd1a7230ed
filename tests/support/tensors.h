/* Makes tensors from the tests' notation, and writes them in it. */
#pragma once

#include <stdio.h>

#include "support/notation.h"

/* Each returns a tensor for TF_DeleteTensor. test_tensor("f32[2,2]{1,2,3,4}") is the usual way in. */
TF_Tensor *test_tensor(const char *text);
TF_Tensor *tensor_from_term(const term *t);
TF_Tensor *tensor_new(const element_type *type, const test_shape *shape); /* Of zeros or empty strings. */

void tensor_copy_element(TF_Tensor *to, size_t to_index, const TF_Tensor *from, size_t from_index);
size_t tensor_count(const TF_Tensor *tensor);
test_shape tensor_shape(const TF_Tensor *tensor);

/* What these write parses back to the same value. */
void print_shape(FILE *out, const test_shape *shape);
void print_dims(FILE *out, const test_shape *shape, const char *brackets);
void print_string(FILE *out, const char *bytes, size_t size);
void print_element(FILE *out, const TF_Tensor *tensor, size_t index);
void print_tensor(FILE *out, const TF_Tensor *tensor);
