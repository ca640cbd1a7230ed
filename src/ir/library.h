/* What a node's type can name: the ops, and the functions of one graph or eager context. Safe to share between threads.
 * What it returns stays valid for as long as it does, or until that function is removed. */
#pragma once

#include "ir/graph_def.h"
#include "tensor/object.h"

typedef struct tfc_library tfc_library;

TFC_NODISCARD tfc_library *tfc_library_new(void);
tfc_library *tfc_library_retain(tfc_library *library);
void tfc_library_release(tfc_library *library);

/* The signature of a function or an op, internal ones included. TF_NOT_FOUND if there is none. */
TFC_NODISCARD TF_Code tfc_library_find_signature(tfc_library *library, const char *type, const tfc_op_def **out,
                                                 TF_Status *status);
/* The same, where functions may be removed. The signature lasts until the caller releases *holder, which may be NULL.
 */
TFC_NODISCARD TF_Code tfc_library_hold_signature(tfc_library *library, const char *type, const tfc_op_def **out,
                                                 tfc_object **holder, TF_Status *status);
bool tfc_library_has_function(tfc_library *library, const char *name);
/* TF_NOT_FOUND if there is none. */
TFC_NODISCARD TF_Code tfc_library_find_function(tfc_library *library, const char *name, const tfc_function_def **out,
                                                TF_Status *status);
/* The function that a call of `name` runs. Those with one `api_implements` attribute can stand for each other, and the
 * one whose `api_preferred_device` is the CPU is chosen. */
TFC_NODISCARD TF_Code tfc_library_select_function(tfc_library *library, const char *name, const tfc_function_def **out,
                                                  TF_Status *status);

static inline bool tfc_attrs_name_function(tfc_attrs attrs) {
    for (int i = 0; i < attrs.count; i++)
        if (attrs.items[i].value.type == TF_ATTR_FUNC)
            return true;
    return false;
}

/* Copies the function in. Adding an equal one again does nothing; another of the same name, or with an op's name, is
 * TF_INVALID_ARGUMENT. */
TFC_NODISCARD TF_Code tfc_library_add_function(tfc_library *library, const tfc_function_def *function,
                                               TF_Status *status);
/* The same for a function that only plans call, which is never exported, counted or removed. Its name says what it is,
 * so one that is there already stays. */
TFC_NODISCARD TF_Code tfc_library_add_private_function(tfc_library *library, const tfc_function_def *function,
                                                       TF_Status *status);
/* Records the name of a function's gradient, which cannot change later. */
TFC_NODISCARD TF_Code tfc_library_add_gradient(tfc_library *library, tfc_name_pair gradient, TF_Status *status);
/* NULL if the function has none. */
const char *tfc_library_find_gradient(tfc_library *library, const char *name);
/* Both additions for all that a file holds. On failure some may have been added. */
TFC_NODISCARD TF_Code tfc_library_add_all(tfc_library *library, const tfc_graph_def *source, TF_Status *status);
/* Undoes one addition, or is false if there was none. No node may belong to a library that loses functions. */
bool tfc_library_remove_function(tfc_library *library, const char *name);
/* A reference to a library for such nodes, or NULL without memory. It shares the functions of `library`, and gains
 * those added up to the next removal, but loses none. Until that removal each call gives the same one. */
TFC_NODISCARD tfc_library *tfc_library_snapshot(tfc_library *library);

/* Fills in the functions and gradients of `out`, oldest first, with arrays in `region`. */
TFC_NODISCARD TF_Code tfc_library_export(tfc_library *library, tfc_region *region, tfc_graph_def *out,
                                         TF_Status *status);

typedef struct tfc_library_size {
    size_t functions, gradients;
} tfc_library_size;

tfc_library_size tfc_library_measure(tfc_library *library);
/* Forgets what was added since the library had that size. */
void tfc_library_truncate(tfc_library *library, tfc_library_size size);
