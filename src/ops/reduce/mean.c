/* The table behind tfc_divide_by_count. */
#include "ops/reduce/mean.h"

#define TFC_TEMPLATE "ops/reduce/mean.inc"
#define TFC_KINDS TFC_NUMBERS
#include "tensor/each_type.h"

void tfc_divide_by_count(TF_DataType dtype, size_t n, void *sums, size_t count) {
    static void (*const divide[TFC_DTYPE_COUNT])(size_t, void *, size_t) = {TFC_BY_NUMBERS(divide)};
    divide[tfc_dtype(dtype)->storage](n, sums, count);
}
