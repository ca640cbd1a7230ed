/* Encoded messages in protobuf's text format, for people to read. */
#pragma once

#include "base/text.h"

/* Each appends the text of a message that this library has encoded. */
void tfc_print_graph_def(tfc_bytes graph_def, tfc_text *out);
void tfc_print_function_def(tfc_bytes function_def, tfc_text *out);
