/* Base64 decoding. */
#pragma once

#include "base/text.h"

/* Appends the bytes, or is false for malformed text. Padding is optional. The URL-safe alphabet is always understood,
 * and the standard one on request. */
bool tfc_decode_base64(tfc_bytes text, bool takes_standard, tfc_text *out);
