/* State that belongs to a node, whatever its shapes and plans: a random stream, a parsed schema, a client's kernel. */
#pragma once

#include "op/infer.h"

/* For an op's `prepare`. Calls `create` only the first time that a runtime meets the node, and gives every later call
 * the same c->state, which concurrent runs share. For `create`, c->region and c->attrs last as long as that state, and
 * the inputs mean nothing. Threads that race may each call it; one state stays.
 *
 * Nodes of one type and name with equal attributes are the same node. That is how eager ops, which have no names of
 * their own, keep their state, as in TensorFlow. The op must not be TFC_OP_PURE, since folding has no runtime. */
TFC_NODISCARD TF_Code tfc_prepare_once(tfc_infer *c, TF_Code (*create)(tfc_infer *c));
