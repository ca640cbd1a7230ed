/* What the parts of tfc_lower share. Each takes a node of the kind that it names, and leaves no use of that kind. */
#pragma once

#include "plan/edit.h"
#include "plan/request.h"

/* The kinds of graph in which TensorFlow may run a node. effects.h says how it gets there. */
typedef enum tfc_graph_kind {
    TFC_IN_PRUNED_GRAPH, /* A session's, or a PartitionedCall's. It runs only what its outputs need. */
    TFC_IN_FUNCTION,     /* That of a call by name, a branch or a loop. It runs every stateful node. */
    TFC_IN_EAGER_CALL,   /* The same, and it dissolves every call. */
} tfc_graph_kind;

typedef struct tfc_lowering {
    tfc_rewrite *r;
    bool has_switch;     /* Only then can an input of a call be dead. */
    tfc_graph_kind kind; /* Of the node's graph. Lowering the node makes it that of the nodes that replace it. */
} tfc_lowering;

TFC_NODISCARD TF_Code tfc_lower_call(tfc_lowering *l, tfc_node *call);
TFC_NODISCARD TF_Code tfc_lower_if(tfc_lowering *l, tfc_node *node);
TFC_NODISCARD TF_Code tfc_lower_case(tfc_lowering *l, tfc_node *node);
TFC_NODISCARD TF_Code tfc_lower_while(tfc_lowering *l, tfc_node *node);
TFC_NODISCARD TF_Code tfc_lower_for(tfc_lowering *l, tfc_node *node);
TFC_NODISCARD TF_Code tfc_lower_symbolic_gradient(tfc_lowering *l, tfc_node *node);
TFC_NODISCARD TF_Code tfc_lower_fused_matmul(tfc_lowering *l, tfc_node *node);
TFC_NODISCARD TF_Code tfc_lower_fused_conv(tfc_lowering *l, tfc_node *node);
TFC_NODISCARD TF_Code tfc_lower_composition(tfc_lowering *l, tfc_node *node);
TFC_NODISCARD TF_Code tfc_lower_number_hash(tfc_lowering *l, tfc_node *node);
/* Makes a _Loop of the whole frame that this node leaves. Its nodes' marks must be 0. */
TFC_NODISCARD TF_Code tfc_lower_frame(tfc_lowering *l, tfc_node *exit);

/* These two take a graph that is lowered and sorted, and leave it so. */
TFC_NODISCARD TF_Code tfc_order_queue_ops(tfc_rewrite *r);
void tfc_follow_changed_inputs(tfc_graph *graph);

/* An unconnected _Merge. */
TFC_NODISCARD TF_Code tfc_add_merge(tfc_rewrite *r, TF_DataType dtype, int input_count, tfc_node **out);

static inline bool tfc_is_either(const tfc_node *node, const char *ref_type) {
    return tfc_node_is(node, ref_type) || tfc_node_is(node, ref_type + sizeof "Ref" - 1);
}

/* How many frames deeper than its inputs a node's outputs are. */
static inline int tfc_frame_depth_change(const tfc_node *node) {
    return tfc_is_either(node, "RefEnter") - tfc_is_either(node, "RefExit");
}

static inline bool tfc_is_marked_for_lowering(const tfc_node *node) {
    return tfc_attr_bool(node->attrs, "_lower_using_switch_merge") && !tfc_attr_bool(node->attrs, TFC_EAGER_ATTR);
}
