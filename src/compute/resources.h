/* Making, naming and locking resources. A lock taken here is held until the kernel returns, however it does. */
#pragma once

#include "op/op.h"

TFC_NODISCARD TF_Code tfc_lock_resource(const tfc_call *k, tfc_resource *resource);

/* Below, `resource` is the address of a pointer to the class's type. The resource comes locked. */

/* As tfc_input_resource. */
TFC_NODISCARD TF_Code tfc_lock_input(const tfc_call *k, int input, const tfc_object_class *class_, void *resource);
/* Makes output 0 a handle to the resource of that name in the node's container. A new one is zeroed. */
TFC_NODISCARD TF_Code tfc_output_named_resource(const tfc_call *k, const tfc_object_class *class_, tfc_bytes name,
                                                void *resource);
/* Makes output 0 a handle to a zeroed resource, which ends with its last handle. It has the node's var_name or name. */
TFC_NODISCARD TF_Code tfc_output_new_resource(const tfc_call *k, const tfc_object_class *class_, void *resource);

/* The node's shared_name or, without one, its own name. */
tfc_bytes tfc_shared_name(const tfc_call *k);

/* A shape function: output 0 is a handle, of either generation. */
TF_Code tfc_handle_shape(tfc_infer *c);
