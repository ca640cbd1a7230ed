/* Drawings for Graphviz, on stdout. */
#pragma once

#include <tfc/tfc.h>

void draw_graph(TF_Graph *graph);
void draw_plan(tfc_model *model, const char *signature);
