/* What a node's type can name: the ops, and the functions of one graph or eager context. Safe to share between threads.
 * What it returns stays valid for as long as it does. */
#pragma once

#include "graph/graph_def.h"

typedef struct tfc_library tfc_library;

TFC_NODISCARD tfc_library *tfc_library_new(void);
tfc_library *tfc_library_retain(tfc_library *library);
void tfc_library_release(tfc_library *library);

/* The signature of a function or an op, internal ones included. TF_NOT_FOUND if there is none. */
TFC_NODISCARD TF_Code tfc_library_find_signature(tfc_library *library, const char *type, const tfc_op_def **out,
                                                 TF_Status *status);
/* NULL if absent. */
const tfc_function_def *tfc_library_find_function(tfc_library *library, const char *name);
