/* How the inputs and outputs of a node line up with the arguments of its signature. */
#pragma once

#include "ir/graph.h"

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

/* The argument of its op that a node's input belongs to, for messages. */
const char *tfc_input_name(const tfc_node *node, int input);
