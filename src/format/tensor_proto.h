/* Tensors and resource handles, to and from protobuf. An encoder appends to `out`. */
#pragma once

#include "base/text.h"
#include "tensor/resource.h"

/* The caller owns *out. A handle becomes a resource of tfc_resource_name_class. */
TFC_NODISCARD TF_Code tfc_decode_tensor(tfc_bytes bytes, tfc_tensor **out, TF_Status *status);
TFC_NODISCARD TF_Code tfc_decode_resource_handle(tfc_bytes bytes, tfc_resource **out, TF_Status *status);

TFC_NODISCARD TF_Code tfc_encode_tensor(const tfc_tensor *tensor, tfc_text *out, TF_Status *status);
TFC_NODISCARD TF_Code tfc_encode_resource_handle(const tfc_resource *resource, tfc_text *out, TF_Status *status);
