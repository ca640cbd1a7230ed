/* Ops that have no signature here, because they come from a plug-in or a trimmed build lacks them. */
#pragma once

#include "graph/add_node.h"

/* Whether the type is neither an op nor one of the library's functions. */
bool tfc_is_unknown_op(tfc_library *library, const char *type);
/* The Python package that such an op comes from, or "". */
const char *tfc_package_of_op(const char *type);

/* Adds to a failure of TF_NOT_FOUND all the unknown ops, if there are any, of these nodes and of the library's
 * functions. It decodes every function. Returns the status's code. */
TF_Code tfc_name_unknown_ops(tfc_library *library, int count, const tfc_node_def *nodes, TF_Status *status);

/* A stand-in is a node that can be looked at but not run. Its outputs have no types until its consumers give them. */
TFC_NODISCARD TF_Code tfc_add_stand_in(tfc_graph *graph, const tfc_node_spec *spec, int output_count, tfc_node **out,
                                       TF_Status *status);
/* Gives each untyped input of a checked node the type that its signature asks for. */
void tfc_type_inputs_from_stand_ins(const tfc_node *consumer);
/* Completes its signature. An output that nothing has typed becomes a variant. */
void tfc_finish_stand_in(tfc_node *node);
