/* Adding the contents of a file to a user's graph. */
#pragma once

#include "ir/graph.h"

/* A tensor, or with TFC_CONTROL a node, by its name in the file. */
typedef struct tfc_tensor_name {
    const char *node;
    int index;
} tfc_tensor_name;

typedef struct tfc_input_mapping {
    tfc_tensor_name from;
    tfc_output to; /* Already in the graph. */
} tfc_input_mapping;

/* All zeros is the default. */
typedef struct tfc_import_options {
    const char *prefix, *default_device; /* May be NULL. */
    bool uniquify_names, uniquify_prefix, ignores_colocation;
    bool sees_graph;                        /* Inputs may name nodes that are already in the graph. */
    bool keeps_unknown_ops;                 /* Their nodes become stand-ins: see unknown_ops.h. */
    bool source_lasts;                      /* As long as the graph, which then need not copy names and attributes. */
    TFC_VECTOR(tfc_input_mapping) mappings; /* Of two for one tensor, the later counts. */
    TFC_VECTOR(tfc_node *) controls;        /* All that is imported runs after these. */
    TFC_VECTOR(tfc_tensor_name) wanted_outputs;
    TFC_VECTOR(const char *) wanted_nodes;
} tfc_import_options;

/* Arrays of the caller's, as long as the options' vectors. */
typedef struct tfc_import_results {
    tfc_output *outputs;
    tfc_node **nodes;
    bool *is_missing; /* For each mapping: nothing used it, and the file has no such tensor. */
} tfc_import_results;

/* The caller holds the graph's lock. `options` may be NULL, and `results` too if they ask for none. Unless `source`
 * lasts, nothing of it is kept but references to its tensors. A failure leaves the graph as it was. */
TFC_NODISCARD TF_Code tfc_graph_import(tfc_graph *graph, const tfc_graph_def *source, const tfc_import_options *options,
                                       const tfc_import_results *results, TF_Status *status);
