/* Writes a result compactly, and holds a tensor against what was written. */
#pragma once

#include "support/compare.h"

/* A small tensor is written whole. A large one is (TYPE SHAPE samples=... hash=... sums=...), in which every element
 * counts. One whose elements are unspecified is (TYPE SHAPE). */
void digest_write(FILE *out, const TF_Tensor *tensor, comparison how);
bool digest_matches(const TF_Tensor *got, const term *recorded, comparison how, FILE *why);
