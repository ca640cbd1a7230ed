/* A graph as a file has it: names not yet resolved, nothing checked. src/format reads and writes these, and import.h
 * turns them into nodes. All of one tfc_graph_def lives in one region. No string is NULL. */
#pragma once

#include "ir/op_def.h"

typedef struct tfc_node_def {
    const char *name, *op, *device;
    int input_count;
    const char *const *inputs; /* "node", "node:1" or "^node"; in a function also "arg" and "node:output:0". */
    tfc_attrs attrs;
    int alike_before; /* If not 0, the node this many places earlier is known to have the same op and attributes. */
} tfc_node_def;

typedef struct tfc_name_pair {
    const char *name, *source;
} tfc_name_pair;

typedef struct tfc_function_def {
    tfc_op_def signature;
    tfc_attrs attrs;
    const tfc_attrs *arg_attrs; /* One for each input argument, or NULL. */
    int node_count, result_count, control_result_count;
    const tfc_node_def *nodes;
    const tfc_name_pair *results;         /* An output argument, and the tensor that it returns. */
    const tfc_name_pair *control_results; /* A control output, and the node that must run for it. */
    bool is_private;                      /* An op defined it, so it may use internal ops. */
} tfc_function_def;

/* A function that stays encoded until something calls it. Most of those in a SavedModel are never called. */
typedef struct tfc_encoded_function {
    const char *name;
    tfc_bytes bytes; /* Unlike all else, these are still the file's. */
    /* *filled counts towards TFC_MAX_FILLED_BYTES. */
    TF_Code (*decode)(tfc_bytes bytes, tfc_region *region, uint64_t *filled, tfc_function_def *out, TF_Status *status);
} tfc_encoded_function;

typedef struct tfc_versions {
    int producer, min_consumer;
    int bad_consumer_count;
    const int *bad_consumers;
} tfc_versions;

typedef struct tfc_graph_def {
    int node_count, function_count, gradient_count;
    const tfc_node_def *nodes;
    const tfc_function_def *functions;
    const tfc_encoded_function *encoded_functions; /* If set, in place of `functions`. */
    const tfc_name_pair *gradients;                /* A function, and the function that is its gradient. */
    tfc_versions versions;
} tfc_graph_def;
