/* File names that ops receive. */
#pragma once

#include "format/file.h"
#include "op/op.h"

/* An element of a string input, as a C string in scratch memory. */
TFC_NODISCARD static inline TF_Code tfc_input_path(const tfc_call *k, int input, size_t index, const char **path) {
    return tfc_path_from_bytes(k->scratch, tfc_string_bytes(tfc_tensor_at(k->in[input], index)), path, k->status);
}
