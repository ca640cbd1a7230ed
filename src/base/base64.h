/* Base64. */
#pragma once

#include "base/text.h"

/* Appends the digits, in the URL-safe alphabet. */
void tfc_encode_base64(tfc_bytes in, bool pads, tfc_text *out);
/* Appends the bytes, or is false for malformed text. Padding is optional. The URL-safe alphabet is always understood,
 * and the standard one on request. */
bool tfc_decode_base64(tfc_bytes text, bool takes_standard, tfc_text *out);
