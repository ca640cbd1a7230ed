/* Normal forms and scripts, on ICU, which is loaded on first use. TensorFlow Text has Unicode 12.1, so later characters
 * are treated as unassigned, whichever ICU the system has. */
#pragma once

#include "base/text.h"
#include "op/op.h"

typedef struct tfc_normal_form {
    const char *data_name; /* ICU's: nfc, nfkc or nfkc_cf. */
    bool decomposes, folds_case;
} tfc_normal_form;

/* It lasts as long as the call's scratch memory. */
typedef struct tfc_normalizer tfc_normalizer;

TFC_NODISCARD TF_Code tfc_normalizer_open(const tfc_call *k, tfc_normal_form form, tfc_normalizer **out);
/* Appends the normal form of the shortest stretch at *offset that has one of its own, and moves past it. */
TFC_NODISCARD TF_Code tfc_normalize_segment(const tfc_call *k, tfc_normalizer *normalizer, tfc_bytes text,
                                            size_t *offset, tfc_text *out);

/* Gives -1 for what is no code point. */
TFC_NODISCARD TF_Code tfc_find_text_scripts(const tfc_call *k, const tfc_tensor *code_points, int32_t *scripts);
