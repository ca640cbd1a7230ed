/* The signatures of a SavedModel. */
#pragma once

#include "format/proto/codec.h"
#include "saved_model.pb-c.h"
#include "tfc/tfc.h"

/* Those that a caller can run, sorted by key, as are their inputs and outputs. */
TFC_NODISCARD TF_Code tfc_signatures_from_proto(tfc_decoder *d, size_t count, Tfc__SignatureEntry *const *entries,
                                                const tfc_signature **out, size_t *out_count);
/* The node that a reserved signature names, or NULL. */
const char *tfc_init_op_of_signatures(size_t count, Tfc__SignatureEntry *const *entries);
/* "" unless `info` names a single tensor. */
const char *tfc_name_of_tensor_info(const Tfc__TensorInfo *info);
