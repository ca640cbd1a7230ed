/* The messages through which language bindings ask about handles, kernels and ops. An encoder appends to `out`. */
#pragma once

#include "base/memory/region.h"
#include "base/text.h"
#include "tensor/tensor.h"

/* A HandleData. Of several entries only the first is read; with none, *dtype is TFC_NO_DTYPE. */
TFC_NODISCARD TF_Code tfc_decode_handle_data(tfc_bytes bytes, tfc_region *region, TF_DataType *dtype, tfc_shape *shape,
                                             TF_Status *status);
TFC_NODISCARD TF_Code tfc_encode_handle_data(TF_DataType dtype, tfc_shape shape, tfc_text *out, TF_Status *status);

/* A KernelList of one CPU kernel. Lists that follow one another read as one list. */
TFC_NODISCARD TF_Code tfc_encode_kernel(const char *op, tfc_text *out, TF_Status *status);

/* The ApiDefs of some ops: how they should appear in a generated binding. */
typedef struct tfc_api_defs tfc_api_defs;

/* Starts each op of an OpList with the names that its signature has. */
TFC_NODISCARD TF_Code tfc_api_defs_new(tfc_bytes op_list, tfc_api_defs **out, TF_Status *status);
void tfc_api_defs_free(tfc_api_defs *defs);
/* Overrides what an ApiDefs in text format sets. Entries for other ops are ignored. */
TFC_NODISCARD TF_Code tfc_api_defs_merge(tfc_api_defs *defs, tfc_bytes text, TF_Status *status);
/* TF_NOT_FOUND for an op that was not in the list. */
TFC_NODISCARD TF_Code tfc_encode_api_def(const tfc_api_defs *defs, tfc_bytes op, tfc_text *out, TF_Status *status);
