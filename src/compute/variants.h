/* Variants that hold tensors and nothing else. They are kept just as a file has them, so they can be serialized. */
#pragma once

#include "format/proto/tensor_proto.h"
#include "op/op.h"

/* The type name of a ragged tensor, whose last tensor holds its values. */
#define TFC_RAGGED_VARIANT "RaggedTensorVariant"

/* A variant as for tfc_new_stored_variant that shares the tensors of `from`. It replaces what *slot holds. */
TFC_NODISCARD TF_Code tfc_copy_stored_variant(const tfc_stored_variant *from, const char *type_name,
                                              tfc_stored_variant **slot, TF_Status *status);
/* Sets an element of output 0 to a variant with room for `count` tensors, which it will release. They start as NULL. */
TFC_NODISCARD TF_Code tfc_new_stored_variant(const tfc_call *k, size_t index, const char *type_name, size_t count,
                                             tfc_tensor ***tensors);
/* An element of input 0, which must be of that type and hold at least one tensor. */
TFC_NODISCARD TF_Code tfc_input_stored_variant(const tfc_call *k, size_t index, const char *type_name,
                                               const tfc_stored_variant **out);
