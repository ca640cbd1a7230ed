/* The Snappy decoder, for the table blocks of early checkpoint writers. */
#pragma once

#include "format/proto/wire.h"

/* The size that `compressed` declares. False if no input of its length could expand to that. */
bool tfc_snappy_size(tfc_bytes compressed, size_t *size);
/* Fills `out`, which has room for the declared size. False if the input is malformed. */
bool tfc_snappy_decode(tfc_bytes compressed, uint8_t *out);
