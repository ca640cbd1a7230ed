/* Adding a node that is checked against its signature. */
#pragma once

#include "ir/spans.h"

typedef struct tfc_node_spec {
    const char *type, *name;
    const char *device; /* May be NULL. */
    tfc_attrs attrs;
    int input_count;
    const tfc_output *inputs; /* A null node stands for a back edge, to be connected later. */
    /* How many of the inputs go to each argument. May be NULL where the attributes say, or only one is a list. */
    const int *arg_lengths;
    /* The name, and all that the attributes point to, live as long as the graph, and are not copied. */
    bool is_lasting;
    /* Optional: a node of the graph that was added with the same type and attributes, and has not changed since. If it
     * also takes the same types, its checks and its attributes serve this one too. */
    const tfc_node *alike;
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

/* Connects an input to another source, if that exists and has the right type. */
TFC_NODISCARD TF_Code tfc_node_rewire(tfc_node *node, int input, tfc_output from, TF_Status *status);
