/* TensorFlow's patterns are written for RE2, and ours are run by PCRE2. */
#pragma once

#include "base/status.h"
#include "base/text.h"

/* Appends a pattern that means to PCRE2 what `pattern` means to RE2. Lookaround, back references, verbs and the other
 * extensions that RE2 lacks are TF_INVALID_ARGUMENT; plain syntax errors are left for PCRE2 to find. */
TFC_NODISCARD TF_Code tfc_translate_re2(tfc_bytes pattern, tfc_text *out, TF_Status *status);
