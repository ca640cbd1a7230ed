/* The planner's own passes, in the order in which plan.c calls them.
 *
 * A plan is a graph without cycles or calls, in which these internal ops stand for all control flow:
 *
 *   _Arguments  gives the graph's inputs, and _Results takes its outputs and waits for its targets.
 *   _Branch     takes a bool or an index. Its outputs carry nothing: nodes wait on them, and all but one are dead.
 *               A node with a dead input or control input is skipped, and is dead too.
 *   _Merge      gives its first input that is not dead, and that input's index. Its control inputs are never dead.
 *   _Loop       runs node->body, whose arguments start as the node's inputs, for as long as that asks to go on.
 *   _Handle     is a constant that leads to a resource.
 *
 * No Const or _Handle has control inputs. A graph is sorted when its nodes are in order, all needed, from _Arguments to
 * _Results. Each pass leaves it so, bodies included. */
#pragma once

#include "plan/request.h"
#include "plan/rewrite.h"
#include "tensor/variable.h"

/* Fills the empty r->graph with the nodes that the request needs. It is not yet sorted. */
TFC_NODISCARD TF_Code tfc_copy_request(tfc_rewrite *r, tfc_graph *source, const tfc_request *request);
/* Inlines calls, takes TensorFlow's fused ops apart, and puts control flow into the forms above. */
TFC_NODISCARD TF_Code tfc_lower(tfc_rewrite *r);
/* Reads a reference variable before each op that takes its value. */
TFC_NODISCARD TF_Code tfc_read_references(tfc_rewrite *r);
/* Infers facts, liveness and order from the facts of the arguments. A node that fails is left to fail when it runs. */
TFC_NODISCARD TF_Code tfc_propagate(tfc_rewrite *r);
/* Does the same while it folds constants and branches, merges duplicates, and drops what changes nothing. */
TFC_NODISCARD TF_Code tfc_simplify(tfc_rewrite *r);

/* A variable whose value, or lack of one, a plan relies on. */
typedef struct tfc_watch {
    tfc_variable *variable;
    size_t version;
    bool is_frozen;
} tfc_watch;
typedef TFC_VECTOR(tfc_watch) tfc_watches;

/* Makes constants of the variables that are only read. Those in `watches` last as long as the graph. */
TFC_NODISCARD TF_Code tfc_freeze_variables(tfc_rewrite *r, tfc_watches *watches);

/* ---- Parts of those ---- */

/* Sorts r->graph alone, without its bodies, and sets its marks to 0. */
TFC_NODISCARD TF_Code tfc_sort_graph(tfc_rewrite *r);
/* Propagates to one node from its inputs. */
TFC_NODISCARD TF_Code tfc_propagate_node(tfc_rewrite *r, tfc_node *node);
/* Drops the control inputs that say nothing new. Marks must be 0, and stay so. */
void tfc_tidy_controls(tfc_node *node);
/* Gives the node's uses to an equal node in `seen`, or else adds it. The keys live in `keys`. */
TFC_NODISCARD TF_Code tfc_merge_duplicate(tfc_rewrite *r, tfc_node *node, tfc_map *seen, tfc_region *keys);
/* Gives a loop's body its own copies of the constants and handles that it is given and never changes. */
TFC_NODISCARD TF_Code tfc_sink_constants(tfc_rewrite *r, tfc_node *loop);
/* The value in its body that a loop gives as that output when it ends. */
tfc_output tfc_exit_source(const tfc_graph *body, int output);
/* Takes values that a loop hands through unchanged from before the loop. */
TFC_NODISCARD TF_Code tfc_bypass_loop(tfc_rewrite *r, tfc_node *loop);
/* Stops computing the values that nothing uses: loop variables, and nodes that are only waited for. */
TFC_NODISCARD TF_Code tfc_trim(tfc_rewrite *r);
