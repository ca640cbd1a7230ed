/* Case mapping, scripts and encodings other than UTF-8, on ICU. It is loaded on first use. */
#pragma once

#include "op/op.h"

/* Both last as long as the call's scratch memory. */
typedef struct tfc_case_map tfc_case_map;
typedef struct tfc_converter tfc_converter;

TFC_NODISCARD TF_Code tfc_case_map_open(const tfc_call *k, bool to_upper, tfc_case_map **out);
/* The result lasts until the next call. Malformed bytes pass through. */
TFC_NODISCARD TF_Code tfc_case_map_apply(const tfc_call *k, tfc_case_map *map, tfc_bytes in, tfc_bytes *out);

TFC_NODISCARD TF_Code tfc_converter_open(const tfc_call *k, const char *encoding, tfc_converter **out);
/* As tfc_utf8_next. An offset of 0 starts a new text. */
int32_t tfc_converter_next(tfc_converter *converter, tfc_bytes text, size_t *offset);

/* Gives -1 for what is no code point. */
TFC_NODISCARD TF_Code tfc_find_scripts(size_t count, const int32_t *code_points, int32_t *scripts, TF_Status *status);
