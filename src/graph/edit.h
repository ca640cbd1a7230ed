/* Changing a node of a user's graph, whose lock the caller holds. The node must still suit its signature, and keep its
 * outputs' types. A failure changes nothing, and a success outdates the sessions' plans. */
#pragma once

#include "ir/graph.h"

TFC_NODISCARD TF_Code tfc_edit_input(tfc_node *node, int input, tfc_output from, TF_Status *status);
/* A null value removes the attribute, or restores its default. */
TFC_NODISCARD TF_Code tfc_edit_attr(tfc_node *node, const char *name, const tfc_attr_value *value, TF_Status *status);
/* Gives a While one more variable: an input, and an output of the same type. */
TFC_NODISCARD TF_Code tfc_edit_add_loop_variable(tfc_node *node, tfc_output initial, TF_Status *status);
/* Adds a control input or, for NULL, removes them all. */
TFC_NODISCARD TF_Code tfc_edit_controls(tfc_node *node, tfc_node *added, TF_Status *status);
