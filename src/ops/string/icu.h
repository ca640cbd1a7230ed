/* ICU, for case mapping, scripts and encodings other than UTF-8. It is loaded on first use. */
#pragma once

#include <unicode/ucasemap.h>
#include <unicode/ucnv.h>
#include <unicode/uscript.h>

#include "base/status.h"

typedef struct tfc_icu {
    __typeof__(u_errorName) *error_name;
    __typeof__(ucasemap_open) *open_case_map;
    __typeof__(ucasemap_close) *close_case_map;
    __typeof__(ucasemap_utf8ToLower) *to_lower;
    __typeof__(ucasemap_utf8ToUpper) *to_upper;
    __typeof__(ucnv_open) *open_converter;
    __typeof__(ucnv_close) *close_converter;
    __typeof__(ucnv_reset) *reset_converter;
    __typeof__(ucnv_setToUCallBack) *on_malformed;
    __typeof__(UCNV_TO_U_CALLBACK_SUBSTITUTE) *substitute;
    __typeof__(ucnv_getNextUChar) *next_character;
    __typeof__(uscript_getScript) *script;
} tfc_icu;

TFC_NODISCARD TF_Code tfc_load_icu(const tfc_icu **out, TF_Status *status);
