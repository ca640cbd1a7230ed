/* Binds the nodes of a specialised graph whose input shapes are known, and decides where each value lives. */
#pragma once

#include "op/evaluate.h"

typedef enum tfc_home {
    TFC_IN_HEAP,  /* A counted tensor that its step makes, and that is released after its last use. */
    TFC_IN_ARENA, /* At a fixed offset. */
    TFC_OUTSIDE,  /* A constant, a feed, or an argument that a loop never changes: it outlasts the graph's steps. */
} tfc_home;

typedef struct tfc_place {
    tfc_home home;
    size_t offset;   /* In the arena. */
    size_t last_use; /* The id of the last node to take it, or of the one that makes it. */

    /* For the layout itself. A view, or an output made in place, lies within its root. */
    struct tfc_place *root, *next_to_end;
    size_t size, root_last_use;
    bool escapes;
} tfc_place;

typedef struct tfc_node_layout {
    bool is_bound; /* Otherwise a kernel's node binds when it runs. */
    tfc_binding binding;
    tfc_place *outputs;
    struct tfc_layout *body;
    size_t body_offset;
    tfc_place *ending; /* For the layout itself: the roots that this node is the last to use. */
} tfc_node_layout;

typedef struct tfc_layout {
    tfc_node_layout *nodes; /* By id. */
    size_t arena_size;      /* That of the bodies included. */
} tfc_layout;

/* All of it lives in `region`. */
TFC_NODISCARD TF_Code tfc_lay_out(const tfc_graph *graph, tfc_runtime *runtime, tfc_region *region, tfc_layout *out,
                                  TF_Status *status);

static inline tfc_place *tfc_place_of(const tfc_layout *layout, tfc_output value) {
    return &layout->nodes[value.node->id].outputs[value.index];
}
