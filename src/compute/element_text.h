/* Tensors and their elements, to and from text. */
#pragma once

#include "base/text.h"
#include "tensor/tensor.h"

/* Assigns an element of a string, float, double, or 32- or 64-bit integer tensor. Text that is no such number is
 * TF_INVALID_ARGUMENT. */
TFC_NODISCARD TF_Code tfc_parse_element(tfc_bytes text, tfc_tensor *tensor, size_t index, TF_Status *status);

/* Appends the elements in nested brackets, with `edge` of them at each end of every axis, or all for a negative one. */
void tfc_summarize(tfc_text *text, const tfc_tensor *tensor, int64_t edge);
