/* NumPy's .npy files. */
#pragma once

#include <tfc/tfc.h>

TF_Tensor *read_npy(const char *path);
/* Strings are written as text if they are all UTF-8, and otherwise as bytes. */
void write_npy(const char *path, TF_Tensor *tensor);
