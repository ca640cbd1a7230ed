/* The products that neither our float kernels nor OpenBLAS take. */
#pragma once

#include "compute/product/product.h"

void tfc_multiply_in_loops(const tfc_call *k, const tfc_product *product);
