/* What kernels that read and build strings share. */
#pragma once

#include "base/split.h"
#include "base/text.h"
#include "op/op.h"

static inline tfc_bytes tfc_string_at(const tfc_tensor *tensor, size_t index) {
    return tfc_string_bytes((const TF_TString *)tensor->data + index);
}

static inline void tfc_text_append_bytes(tfc_text *text, tfc_bytes bytes) {
    tfc_text_append(text, bytes.data, bytes.size);
}

static inline bool tfc_starts_with(tfc_bytes text, const char *prefix) {
    return text.size >= strlen(prefix) && memcmp(text.data, prefix, strlen(prefix)) == 0;
}

/* `bytes` must not lie within the string. */
TFC_NODISCARD TF_Code tfc_string_append(TF_TString *string, tfc_bytes bytes, TF_Status *status);

/* An empty text that is freed when the kernel returns. */
TFC_NODISCARD TF_Code tfc_scratch_text(const tfc_call *k, tfc_text **out);
/* Copies the text to an element of an output, and empties it for the next. */
TFC_NODISCARD TF_Code tfc_store_text(const tfc_call *k, int output, size_t index, tfc_text *text);

/* Makes each element of output 0 by letting `edit` append to an empty text, given that element of input 0. */
typedef TF_Code (*tfc_string_edit)(const tfc_call *k, void *context, tfc_bytes in, tfc_text *out);
TFC_NODISCARD TF_Code tfc_map_strings(const tfc_call *k, tfc_string_edit edit, void *context);
