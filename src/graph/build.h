/* Adding a node that is checked against its signature. */
#pragma once

#include "graph/graph.h"

typedef struct tfc_node_spec {
    const char *type, *name;
    const char *device; /* May be NULL. */
    tfc_attrs attrs;
    int input_count;
    const tfc_output *inputs; /* A null node stands for a back edge, to be connected later. */
    /* How many of the inputs go to each argument. May be NULL where the attributes say, or only one is a list. */
    const int *arg_lengths;
} tfc_node_spec;

/* Infers type and length attributes from the inputs, fills in defaults, checks all against the signature, and types the
 * outputs. It copies what it needs of `spec`, infers no shapes and does not enter the name in graph->names. On failure
 * the graph has no new node. */
TFC_NODISCARD TF_Code tfc_graph_add_node(tfc_graph *graph, const tfc_node_spec *spec, tfc_node **out,
                                         TF_Status *status);

/* The checks and the copying of tfc_graph_add_node alone. */
struct tfc_conformed;
TFC_NODISCARD TF_Code tfc_conform_node(tfc_graph *graph, const tfc_op_def *def, const tfc_node_spec *spec,
                                       struct tfc_conformed *out, TF_Status *status);

/* Which of a node's inputs or outputs belong to one argument of its signature. */
typedef struct tfc_span {
    int first, count;
} tfc_span;

/* The argument must exist. */
tfc_span tfc_node_input_span(const tfc_node *node, const char *arg);
tfc_span tfc_node_output_span(const tfc_node *node, const char *arg);
/* The same, where `args` is node->def's inputs or outputs. */
tfc_span tfc_node_arg_span(const tfc_node *node, const tfc_arg_def *args, const tfc_arg_def *arg);
/* The one of `args` that input or output *index belongs to. *index becomes the place within it. */
const tfc_arg_def *tfc_node_arg_at(const tfc_node *node, const tfc_arg_def *args, int *index);

/* Connects an input to another source, if that exists and has the right type. */
TFC_NODISCARD TF_Code tfc_node_rewire(tfc_node *node, int input, tfc_output from, TF_Status *status);
