/* What a node's type can name: the ops, and the functions of one graph or eager context. Safe to share between threads.
 * What it returns stays valid for as long as it does. */
#pragma once

#include "ir/graph_def.h"

typedef struct tfc_library tfc_library;

TFC_NODISCARD tfc_library *tfc_library_new(void);
tfc_library *tfc_library_retain(tfc_library *library);
void tfc_library_release(tfc_library *library);

/* The signature of a function or an op, internal ones included. TF_NOT_FOUND if there is none. */
TFC_NODISCARD TF_Code tfc_library_find_signature(tfc_library *library, const char *type, const tfc_op_def **out,
                                                 TF_Status *status);
bool tfc_library_has_function(tfc_library *library, const char *name);
/* TF_NOT_FOUND if there is none. */
TFC_NODISCARD TF_Code tfc_library_find_function(tfc_library *library, const char *name, const tfc_function_def **out,
                                                TF_Status *status);

/* Copies the function in. Adding an equal one again does nothing; another of the same name, or with an op's name, is
 * TF_INVALID_ARGUMENT. */
TFC_NODISCARD TF_Code tfc_library_add_function(tfc_library *library, const tfc_function_def *function,
                                               TF_Status *status);
/* Records the name of a function's gradient, which cannot change later. */
TFC_NODISCARD TF_Code tfc_library_add_gradient(tfc_library *library, tfc_name_pair gradient, TF_Status *status);
/* Both of these for all that a file holds. On failure some may have been added. */
TFC_NODISCARD TF_Code tfc_library_add_all(tfc_library *library, const tfc_graph_def *source, TF_Status *status);
/* Undoes one addition, or is false if there was none. Nodes that call the function stay valid. */
bool tfc_library_remove_function(tfc_library *library, const char *name);

/* Fills in the functions and gradients of `out`, oldest first, with arrays in `region`. */
TFC_NODISCARD TF_Code tfc_library_export(tfc_library *library, tfc_region *region, tfc_graph_def *out,
                                         TF_Status *status);

typedef struct tfc_library_size {
    size_t functions, gradients;
} tfc_library_size;

tfc_library_size tfc_library_measure(tfc_library *library);
/* Forgets what was added since the library had that size. */
void tfc_library_truncate(tfc_library *library, tfc_library_size size);
