/* What the parts of tfc_lower share. Each takes a node of the kind that it names, and leaves no use of that kind. */
#pragma once

#include "plan/edit.h"

typedef struct tfc_lowering {
    tfc_rewrite *r;
    bool has_switch; /* Only then can an input of a call be dead. */
} tfc_lowering;

TFC_NODISCARD TF_Code tfc_lower_call(tfc_lowering *l, tfc_node *call);
TFC_NODISCARD TF_Code tfc_lower_if(tfc_lowering *l, tfc_node *node);
TFC_NODISCARD TF_Code tfc_lower_case(tfc_lowering *l, tfc_node *node);
TFC_NODISCARD TF_Code tfc_lower_while(tfc_lowering *l, tfc_node *node);
TFC_NODISCARD TF_Code tfc_lower_for(tfc_lowering *l, tfc_node *node);
TFC_NODISCARD TF_Code tfc_lower_fused_matmul(tfc_lowering *l, tfc_node *node);
TFC_NODISCARD TF_Code tfc_lower_fused_conv(tfc_lowering *l, tfc_node *node);
TFC_NODISCARD TF_Code tfc_lower_composition(tfc_lowering *l, tfc_node *node);
TFC_NODISCARD TF_Code tfc_lower_number_hash(tfc_lowering *l, tfc_node *node);
/* Makes a _Loop of the whole frame that this node leaves. Its nodes' marks must be 0. */
TFC_NODISCARD TF_Code tfc_lower_frame(tfc_lowering *l, tfc_node *exit);

static inline bool tfc_is_either(const tfc_node *node, const char *ref_type) {
    return tfc_node_is(node, ref_type) || tfc_node_is(node, ref_type + sizeof "Ref" - 1);
}
