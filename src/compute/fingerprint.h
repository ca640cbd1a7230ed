/* The hashes whose values models depend on. They never change, and are the same on every machine. */
#pragma once

#include <stdint.h>

#include "base/bytes.h"

/* FarmHash's Fingerprint64. */
uint64_t tfc_fingerprint(tfc_bytes bytes);
/* Folds a second fingerprint into a first, as feature crosses do. */
uint64_t tfc_fingerprint_combine(uint64_t first, uint64_t second);
/* MurmurHash64A with TensorFlow's seed. */
uint64_t tfc_murmur_hash(tfc_bytes bytes);
/* SipHash-2-4. */
uint64_t tfc_sip_hash(const uint64_t key[2], tfc_bytes bytes);
