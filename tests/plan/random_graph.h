/* Builds a graph from random recipes. Its inputs are the images v0 and v1, which broadcast together, and those that
 * random_recipes.h names. Its variables get their values, times the fed scalar `sign`, when `assign` is run. */
#pragma once

#include "base/text.h"
#include "random_choices.h"
#include "support/graphs.h"

enum { IMAGE_INPUTS = 2, IMAGE_RANK = 4 };

typedef struct {
    test_graph *g;
    test_shape usual;                  /* A shape of v0 for which the graph is made. */
    test_shape declared[IMAGE_INPUTS]; /* Some dimensions are left unknown. */
    int results[2];                    /* The numbers of two values to fetch. */
    tfc_text statements;               /* For a report. */
} random_graph;

/* Sets taken[i] if the graph uses recipes[i]. */
random_graph random_graph_new(chooser *c, bool taken[]);
void random_graph_free(random_graph *graph);

/* Shapes for one run, which differ from the usual one in the unknown dimensions unless `is_usual`. */
void random_graph_shapes(const random_graph *graph, chooser *c, bool is_usual, test_shape shapes[IMAGE_INPUTS]);
