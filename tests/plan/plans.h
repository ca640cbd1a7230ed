/* Assertions on what the planner makes of a graph. */
#pragma once

#include "support/expect.h"

/* expect_plan(g, "x=f32[2,3]", "y", "MatMul Relu") asks for these ops, in this order, and for the results that the run
 * gives with no rewrites. Constants and NoOps are left out, and a loop is written "_Loop { OP OP }". */
#define expect_plan(g, feeds, fetches, ops) assert_true(plan_is(g, feeds, fetches, ops))
/* The same, on a graph made for the purpose. */
void expect_ops(const char *statements, const char *feeds, const char *fetches, const char *ops);

/* Whether the plan has a node of that type whose attribute is true. */
bool plan_sets(test_graph *g, const char *feeds, const char *fetches, const char *type, const char *attribute);

/* Starts the graph's session with that many threads, where the plan depends on them. */
void use_threads(test_graph *g, int threads);

/* These two say on stderr what differs. */
bool plan_is(test_graph *g, const char *feeds, const char *fetches, const char *ops);
bool rewrites_keep_results(test_graph *g, const char *feeds, const char *fetches);
