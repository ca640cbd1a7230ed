/* Builds graphs from the tests' notation and runs them, through the public API alone. */
#pragma once

#include "support/tensors.h"

enum { TEST_MAX_TENSORS = 64 };

/* What a tensor written as a node's input becomes. */
typedef enum {
    LITERALS_CONSTANT,
    LITERALS_FED,      /* A placeholder of that shape, which every run feeds. */
    LITERALS_UNSHAPED, /* The same, with only the rank declared. */
    LITERALS_MIXED,    /* Constant, or with any part of the shape declared, as the graph's `mix` has it. */
} literal_mode;

typedef struct {
    int count;
    TF_Output outputs[TEST_MAX_TENSORS];
    TF_Tensor *tensors[TEST_MAX_TENSORS];
} tensor_set;

typedef struct {
    TF_Graph *graph;
    TF_Status *status;   /* Of the last call below. */
    TF_Session *session; /* Made by the first run, unless the test has set it. */
    literal_mode literals;
    uint64_t mix;
    tensor_set fed_literals;
    TF_Operation *last_stateful;
    int unnamed_count;
} test_graph;

/* test_graph_new("x = Placeholder dtype=f32 shape=<?>; y = Mul x 2.0") ends the program if a node is refused. */
test_graph *test_graph_new(const char *statements);
void test_graph_free(test_graph *g);

/* Return the last node, or NULL once one is refused. A node that takes a resource or a reference waits for the last
 * such node, so that their effects come in the order of the text. */
TF_Operation *test_graph_add(test_graph *g, const char *statements);
TF_Operation *test_graph_add_statement(test_graph *g, const term *statement);

/* Adds a function, for attributes such as f=@name. Its arguments are placeholders among the statements. */
void test_graph_define(test_graph *g, const char *name, const char *arguments, const char *statements,
                       const char *results);

/* Looks up "x" or "x:1". */
TF_Output test_graph_output(const test_graph *g, const char *name);
test_shape test_graph_shape(const test_graph *g, TF_Output output);

/* Unless there is one. */
void test_graph_open_session(test_graph *g);
/* Feeds "x=f32{1,2} y:1=3" and fetches "y z:1 ^target". The caller clears the result; on failure its tensors are NULL.
 */
tensor_set test_graph_run(test_graph *g, const char *feeds, const char *fetches);

void tensor_set_add(tensor_set *set, TF_Output output, TF_Tensor *owned);
void tensor_set_clear(tensor_set *set);
