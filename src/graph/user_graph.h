/* What sets a user's graph apart from the planner's: unique names, static shapes, and changes that can be undone. The
 * caller holds the graph's lock. */
#pragma once

#include "graph/add_node.h"

/* The GraphDef version of TensorFlow 2.19. */
enum { TFC_GRAPH_VERSION = 2129 };

TFC_NODISCARD tfc_graph *tfc_user_graph_new(void);

/* NULL if absent. */
static inline tfc_node *tfc_graph_find_node(const tfc_graph *graph, tfc_bytes name) {
    return tfc_map_get(&graph->names, name);
}

/* Refuses the planner's own ops with TF_NOT_FOUND: their kernels trust attributes that only it may write. */
TFC_NODISCARD TF_Code tfc_check_public_type(const char *type, TF_Status *status);
/* Fails unless `output` is one of this graph's. */
TFC_NODISCARD TF_Code tfc_graph_check_output(const tfc_graph *graph, tfc_output output, TF_Status *status);
TFC_NODISCARD TF_Code tfc_graph_check_node(const tfc_graph *graph, const tfc_node *node, TF_Status *status);

/* Whether `type` is that control-flow op, or its twin for references. */
static inline bool tfc_is_flow_op(const char *type, const char *op) {
    return strcmp(strncmp(type, "Ref", 3) == 0 ? type + 3 : type, op) == 0;
}

static inline bool tfc_is_switch(const tfc_node *node) {
    return tfc_is_flow_op(node->def->name, "Switch") || tfc_node_is(node, "_SwitchN");
}

/* Adds a control input to the newest node, unless it has that one. */
TFC_NODISCARD TF_Code tfc_node_follow(tfc_node *node, tfc_node *from, TF_Status *status);
/* Makes a connected node findable by its name. */
TFC_NODISCARD TF_Code tfc_node_register(tfc_node *node, TF_Status *status);
TFC_NODISCARD TF_Code tfc_infer_static_shapes(tfc_node *node, TF_Status *status);
/* Both. After a failure, roll back. */
TFC_NODISCARD TF_Code tfc_node_publish(tfc_node *node, TF_Status *status);
/* Adds and publishes a node. After a failure, roll back. */
TFC_NODISCARD TF_Code tfc_graph_add_user_node(tfc_graph *graph, const tfc_node_spec *spec, tfc_node **out,
                                              TF_Status *status);
/* Adds to what is known of a static shape, or fails if `shape` contradicts it. */
TFC_NODISCARD TF_Code tfc_output_refine_shape(tfc_output output, tfc_shape shape, TF_Status *status);

typedef struct tfc_graph_mark {
    size_t nodes;
    tfc_library_size library;
    tfc_versions versions;
} tfc_graph_mark;

tfc_graph_mark tfc_graph_mark_now(const tfc_graph *graph);
/* Removes the nodes and functions that were added since the mark. */
void tfc_graph_roll_back(tfc_graph *graph, const tfc_graph_mark *mark);
