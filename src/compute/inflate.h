/* Decompressing zlib and gzip streams, a piece at a time. */
#pragma once

#include "base/memory/region.h"
#include "base/status.h"
#include "base/text.h"

typedef struct tfc_inflater tfc_inflater;

/* It lives in `region`, which must not move. TF_UNIMPLEMENTED without zlib. */
TFC_NODISCARD TF_Code tfc_inflater_new(bool is_gzip, tfc_region *region, tfc_inflater **out, TF_Status *status);
/* Forgets the input so far. */
void tfc_inflater_restart(tfc_inflater *inflater);
/* Appends what the start of *input holds, up to some kilobytes, and moves *input past what it has used. Call it until
 * it appends nothing and *input is empty. Damage is TF_DATA_LOSS. As in TensorFlow, gzip streams may follow one
 * another, and whatever follows a zlib stream is ignored. */
TFC_NODISCARD TF_Code tfc_inflate(tfc_inflater *inflater, tfc_bytes *input, tfc_text *out, TF_Status *status);
/* TF_DATA_LOSS if the input so far stops inside a stream. */
TFC_NODISCARD TF_Code tfc_inflater_check_end(const tfc_inflater *inflater, TF_Status *status);
