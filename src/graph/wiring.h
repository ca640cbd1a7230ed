/* Turning definitions, which name their inputs and come in any order, into connected nodes. Serves the import of a
 * graph and the expansion of a function: start, supply what comes from outside, sort, add each node, close loops. */
#pragma once

#include "graph/add_node.h"

/* An index that stands for every tensor of an argument. */
enum { TFC_WHOLE_LIST = -2 };

/* One of the strings in tfc_node_def.inputs, taken apart. */
typedef struct tfc_reference {
    const char *text;
    tfc_bytes name, arg;          /* `arg` is an output argument; only functions name them. */
    int index;                    /* Or TFC_CONTROL, or TFC_WHOLE_LIST. */
    struct tfc_pending *producer; /* NULL if there is no such definition, or the tensors are supplied. */
    const tfc_output *supplied;
    int supplied_count;

    struct tfc_pending *consumer;
    struct tfc_reference *next_waiting; /* In the producer's list. */
    int open_input;                     /* For a back edge, the consumer's input that waits for it; otherwise -1. */
} tfc_reference;

typedef struct tfc_pending {
    const tfc_node_def *def;
    tfc_reference *inputs;
    tfc_node *node; /* Once it is added. */
    /* Set these to have the node added as a stand-in for an unknown op. */
    bool is_stand_in;
    int stand_in_outputs;
    tfc_reference *waiting;
    int unmet;
} tfc_pending;

typedef TFC_VECTOR(tfc_output) tfc_outputs;

/* Set the first three and zero the rest. */
typedef struct tfc_wiring {
    tfc_graph *graph;
    bool in_function;
    TF_Status *status;
    bool allows_internal_ops;

    tfc_region region; /* The caller may use it too. */
    int count;
    tfc_pending *pending; /* In the order of the definitions. */
    tfc_pending **sorted; /* Producers first, and otherwise in that order. */
    tfc_map by_name;
    tfc_outputs inputs;
} tfc_wiring;

TFC_NODISCARD TF_Code tfc_wiring_start(tfc_wiring *wiring, int count, const tfc_node_def *defs);
void tfc_wiring_free(tfc_wiring *wiring);

/* Fails on a cycle that is no loop, and on a reference to nothing. */
TFC_NODISCARD TF_Code tfc_wiring_sort(tfc_wiring *wiring);
/* Adds the node, with its control inputs. `spec` has all but the inputs. */
TFC_NODISCARD TF_Code tfc_wiring_add(tfc_wiring *wiring, tfc_pending *pending, tfc_node_spec spec);
TFC_NODISCARD TF_Code tfc_wiring_close_loops(tfc_wiring *wiring);

tfc_reference tfc_wiring_parse(const tfc_wiring *wiring, const char *text);
static inline void tfc_reference_supply(tfc_reference *reference, const tfc_output *tensors, int count) {
    reference->producer = NULL;
    reference->supplied = tensors;
    reference->supplied_count = count;
}
/* Appends the tensors that a data reference stands for. Its producer, if it has one, has been added. */
TFC_NODISCARD TF_Code tfc_wiring_resolve(const tfc_wiring *wiring, const tfc_reference *reference, tfc_outputs *out);
