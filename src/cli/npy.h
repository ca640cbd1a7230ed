/* NumPy's .npy files. */
#pragma once

#include <tfc/tfc.h>

/* Returns why the contents, which it may change, are refused; or NULL, having set *tensor. */
const char *decode_npy(char *file, size_t size, TF_Tensor **tensor);
TF_Tensor *read_npy(const char *path);
/* Strings are written as text if they are all UTF-8, and otherwise as bytes. */
void write_npy(const char *path, TF_Tensor *tensor);
