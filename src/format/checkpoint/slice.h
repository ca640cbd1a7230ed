/* The rectangular parts of a tensor in which a partitioned variable is saved. */
#pragma once

#include "checkpoint.pb-c.h"
#include "format/checkpoint/checkpoint.h"
#include "format/proto/codec.h"

/* Checks that the slice lies within `whole`. A null `proto` is all of it. */
TFC_NODISCARD TF_Code tfc_slice_from_proto(const Tfc__TensorSliceProto *proto, tfc_shape whole, tfc_region *region,
                                           tfc_slice *out, TF_Status *status);
Tfc__TensorSliceProto *tfc_slice_to_proto(tfc_encoder *e, const tfc_slice *slice);

/* The key of a slice's row in a table. Its data is NULL without memory. */
tfc_bytes tfc_slice_key(tfc_region *region, tfc_bytes name, const tfc_slice *slice);

/* How many elements two slices of one tensor share. */
int64_t tfc_slice_overlap(const tfc_slice *a, const tfc_slice *b);
/* Copies the shared elements between tensors that hold the two slices. */
TFC_NODISCARD TF_Code tfc_slice_copy(const tfc_slice *to_slice, tfc_tensor *to, const tfc_slice *from_slice,
                                     const tfc_tensor *from, TF_Status *status);
