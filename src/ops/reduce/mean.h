/* The last step of a mean. */
#pragma once

#include "tensor/dtype.h"

/* Divides n sums of a numeric type in place. Integers round toward zero, and stay as they are for a count of 0. */
void tfc_divide_by_count(TF_DataType dtype, size_t n, void *sums, size_t count);
