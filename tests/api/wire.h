/* Writes protobuf by hand, so that tests can make files that the API would never produce. */
#pragma once

#include "support/expect.h"

/* Each returns a buffer for TF_DeleteBuffer. A message is written by field number, with integers, floats, strings and
 * groups for values: wire("f1=3 f2=(f1=\"a\" f4=0.5)"). */
TF_Buffer *wire(const char *fields);

/* A GraphDef of the tests' statements, taken literally: nothing is inferred, checked or reordered. A group in place of
 * an attribute's value is an AttrValue as for wire(), and so is `more`, for the rest of the GraphDef. */
TF_Buffer *graph_def(const char *statements, const char *more);

/* Whether the buffer is that message, or has that run of fields somewhere inside. */
bool wire_equals(const TF_Buffer *buffer, const char *fields);
bool wire_contains(const TF_Buffer *buffer, const char *fields);

/* Imports graph_def(statements, more), and returns the code. `options` may be NULL. */
TF_Code import_text(test_graph *g, const char *statements, const char *more, const TF_ImportGraphDefOptions *options);
