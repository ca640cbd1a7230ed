/* The parameters of distributions. They are an op's last inputs, and broadcast to one batch of parameter sets. */
#pragma once

#include "op/op.h"

typedef struct tfc_parameters {
    size_t count; /* Of sets. */
    const double *sets;
} tfc_parameters;

/* The shape function of an op whose output, [samples..., batch...], is spelled whole by its `shape` input. */
TFC_NODISCARD TF_Code tfc_batched_samples_shape(tfc_infer *c, int per_set);
/* The sets are in scratch memory, each with its `per_set` numbers side by side. */
TFC_NODISCARD TF_Code tfc_read_parameters(const tfc_call *k, int per_set, tfc_parameters *out);
