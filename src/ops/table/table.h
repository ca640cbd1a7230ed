/* Lookup tables. All kinds are one resource, with the same entries. Ops take the table as input 0. */
#pragma once

#include "compute/row_table.h"
#include "op/op.h"

typedef enum tfc_table_kind {
    TFC_FIXED_TABLE = 1, /* Filled once. */
    TFC_MUTABLE_TABLE,
    TFC_DENSE_TABLE, /* Mutable too, but it has reserved keys, and is exported and imported as an array of buckets. */
} tfc_table_kind;

/* Only the entries, `is_filled` and `bucket_count` change once a handle exists. */
typedef struct tfc_table {
    tfc_resource resource;
    tfc_table_kind kind;
    tfc_shape key_shape, value_shape; /* Scalars or vectors, whose dimensions are here: */
    int64_t key_length, value_length;
    tfc_entries entries;
    atomic_bool is_filled; /* A fixed table never changes again, so it is then read without the lock. */

    /* Of a dense table. */
    tfc_tensor *empty_key, *deleted_key; /* The latter may be NULL. */
    int64_t bucket_count;
    float max_load;
} tfc_table;

extern const tfc_object_class tfc_table_class;

/* Fails unless the table has those types, where TFC_NO_DTYPE takes any. The table cannot change until the kernel
 * returns, except through it. */
TFC_NODISCARD TF_Code tfc_input_table(const tfc_call *k, TF_DataType key_dtype, TF_DataType value_dtype,
                                      tfc_table **table);

/* The same, and fails unless the table is a fixed one. */
TFC_NODISCARD TF_Code tfc_input_fixed_table(const tfc_call *k, TF_DataType key_dtype, TF_DataType value_dtype,
                                            tfc_table **table);

/* Fills a fixed table with as many keys as values. One that is filled already must have that many entries. */
TFC_NODISCARD TF_Code tfc_fill_table(const tfc_call *k, tfc_table *table, const tfc_tensor *keys,
                                     const tfc_tensor *values);

/* ---- Dense tables ---- */

/* Takes the reserved keys and the bucket count from the node that makes the table. */
TFC_NODISCARD TF_Code tfc_dense_table_start(const tfc_call *k, tfc_table *table);
/* False for every key of other kinds of table. */
bool tfc_is_reserved_key(const tfc_table *table, const void *key);
/* Accounts for `count` keys that are about to be inserted. */
TFC_NODISCARD TF_Code tfc_dense_table_reserve(const tfc_call *k, tfc_table *table, size_t count);
TFC_NODISCARD TF_Code tfc_dense_table_export(const tfc_call *k, const tfc_table *table);
/* From inputs 1 and 2. */
TFC_NODISCARD TF_Code tfc_dense_table_import(const tfc_call *k, tfc_table *table);
