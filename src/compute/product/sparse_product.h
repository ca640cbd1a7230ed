/* The product of a sparse matrix and a dense one. */
#pragma once

#include "compute/splits.h"

typedef struct tfc_sparse_product {
    tfc_splits rows; /* With `order`: the entries in each row of A. */
    const int64_t *order;
    const int64_t *columns; /* Of the entries, at every other place. */
    const void *values, *b;
    void *c;
    size_t width; /* Of B and C. */
} tfc_sparse_product;

bool tfc_has_sparse_product(TF_DataType dtype);
/* Adds the product to C, which is not empty. */
void tfc_add_sparse_product(const tfc_call *k, TF_DataType dtype, tfc_sparse_product *product);
