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

/* A task over the rows of C that adds the product to them, or NULL for a type that has none. */
tfc_task tfc_sparse_product_task(TF_DataType dtype);
