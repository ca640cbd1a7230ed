/* The functions that datasets apply to their elements. */
#pragma once

#include "ops/data/dataset.h"

/* A function, and the tensors that follow the arguments of each call. */
typedef struct tfc_closure {
    tfc_library *library;
    tfc_func_ref function;
    tfc_tuple captured;
} tfc_closure;

/* Fails unless the graph has such a function. An op of that name will not do. */
TFC_NODISCARD TF_Code tfc_require_function(const tfc_call *k, const tfc_func_ref *function);
/* From the node's attribute `attr` and its argument `captured`. It lasts as long as the dataset. */
TFC_NODISCARD TF_Code tfc_keep_closure(const tfc_call *k, tfc_dataset *dataset, const char *attr, const char *captured,
                                       tfc_closure *out);

static inline tfc_tuple tfc_tuple_of(tfc_tensor *const *tensors, size_t count) {
    return (tfc_tuple){(int)count, (const tfc_tensor *const *)tensors};
}

/* Stores the results in `results`, which come as NULLs, and which the caller releases even after a failure. The
 * resource `owner`, which may be NULL, is then free to hold them. */
TFC_NODISCARD TF_Code tfc_apply(const tfc_call *k, const tfc_closure *closure, void *owner, tfc_tuple arguments,
                                tfc_tensor **results, int result_count);
/* For a function whose one result is a bool or an int64 scalar, as `dtype` says. */
TFC_NODISCARD TF_Code tfc_apply_for_number(const tfc_call *k, const tfc_closure *closure, tfc_tuple arguments,
                                           TF_DataType dtype, int64_t *result);
/* For a function that makes a dataset with the elements of `parent`. Starts an iterator over it in *slot. */
TFC_NODISCARD TF_Code tfc_apply_for_iterator(const tfc_call *k, const tfc_closure *closure, const tfc_iterator *parent,
                                             tfc_tuple arguments, tfc_iterator **slot);

/* Applies the function to each element. */
extern const tfc_dataset_kind tfc_map_dataset;
