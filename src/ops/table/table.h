/* What the ops on lookup tables share. They take the table as input 0. */
#pragma once

#include "compute/lookup_table.h"

/* As tfc_input_table, and fails unless the table is a fixed one. */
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
