/* The loop of a recurrent layer, as TensorFlow exports one. */
#pragma once

#include "graphs.h"

/* Defines the functions of `While cond=@rows_left body=@project_row (n rows products weights)`. For each i below n, it
 * sets item i of the list `products` to item i of the list `rows` times the weights. */
void define_row_loop(test_graph *g);
