/* The options that clients pass as protobuf. What does not apply to this library is accepted and ignored. */
#pragma once

#include "op/runtime.h"

/* A ConfigProto. */
TFC_NODISCARD TF_Code tfc_decode_config(tfc_bytes bytes, tfc_config *out, TF_Status *status);

typedef struct tfc_run_config {
    int64_t timeout_ms;
    bool is_traced;
} tfc_run_config;

/* A RunOptions. */
TFC_NODISCARD TF_Code tfc_decode_run_options(tfc_bytes bytes, tfc_run_config *out, TF_Status *status);
