/* The elements of string tensors. Long ones live in the C library's heap, because clients' inline code frees them. */
#pragma once

#include "base/bytes.h"
#include "base/status.h"
#include "tensorflow/c/tf_tstring.h"

static inline tfc_bytes tfc_string_bytes(const TF_TString *string) {
    return (tfc_bytes){TF_TString_GetDataPointer(string), TF_TString_GetSize(string)};
}

/* Gives `string` its own copy of `bytes`, which must not lie within it. */
TFC_NODISCARD static inline TF_Code tfc_string_assign(TF_TString *string, tfc_bytes bytes, TF_Status *status) {
    char *data = TF_TString_ResizeUninitialized(string, bytes.size);
    if (!data)
        return tfc_out_of_memory(status);
    tfc_copy(data, bytes.data, bytes.size);
    return TF_OK;
}
