/* The attributes that a client gives, one call at a time, to an operation or an eager op. */
#pragma once

#include "api/handles.h"

/* It starts zeroed. A name keeps its first value. Most setters cannot report, so the first failure is kept. */
typedef struct tfc_attr_set {
    tfc_region region; /* The owner may use it too. */
    tfc_attr *items;
    int count, capacity;
    const char *conflict; /* A name that was given two different values. */
    TF_Status failure;
} tfc_attr_set;

static inline tfc_attrs tfc_attr_set_view(const tfc_attr_set *set) {
    return (tfc_attrs){set->count, set->items};
}

/* Empties the set, but keeps some of its memory. */
void tfc_attr_set_reset(tfc_attr_set *set);
void tfc_attr_set_free(tfc_attr_set *set);
/* Zeroed memory that lasts as long as the contents. NULL counts as a failure. */
void *tfc_attr_set_alloc(tfc_attr_set *set, int count, size_t size);
/* Copies the failure, if there was one, and returns its code. */
TF_Code tfc_attr_set_report(const tfc_attr_set *set, TF_Status *status);

/* These copy the name and the value. A single value is an array of one, with `is_list` false. `set` may be NULL. */
void tfc_attr_set_put(tfc_attr_set *set, const char *name, TF_AttrType type, bool is_list, int count,
                      const void *items);
void tfc_attr_set_strings(tfc_attr_set *set, const char *name, bool is_list, int count, const void *const *values,
                          const size_t *lengths);
void tfc_attr_set_bools(tfc_attr_set *set, const char *name, bool is_list, int count, const unsigned char *values);
void tfc_attr_set_shapes(tfc_attr_set *set, const char *name, bool is_list, int count, const int64_t *const *dims,
                         const int *ranks);
void tfc_attr_set_function_name(tfc_attr_set *set, const char *name, const char *function, size_t length);

/* These also report in `status`. */
void tfc_attr_set_tensors(tfc_attr_set *set, const char *name, bool is_list, int count, TF_Tensor *const *values,
                          TF_Status *status);
void tfc_attr_set_proto(tfc_attr_set *set, const char *name, tfc_bytes proto, TF_Status *status);
