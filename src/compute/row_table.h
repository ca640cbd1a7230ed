/* A hash table whose keys and values are rows of tensor elements. The rows are numbered in the order of insertion. */
#pragma once

#include "base/short_copy.h"
#include "tensor/string.h"
#include "tensor/tensor.h"

typedef struct tfc_column {
    TF_DataType dtype;
    size_t width;     /* Elements in a row. */
    tfc_tensor *rows; /* NULL before the first insertion. */
} tfc_column;

/* Starts zeroed but for the columns' types and widths. Keys are strings or plain numbers. */
typedef struct tfc_entries {
    tfc_column keys, values;
    size_t count, capacity;
    size_t *heads, *next; /* Chains of rows with like hashes. */
} tfc_entries;

#define TFC_NO_ROW SIZE_MAX

static inline void *tfc_column_row(const tfc_column *column, size_t row) {
    return tfc_tensor_at(column->rows, row * column->width);
}

/* Assigns one row of the column's type and width. Most hold a single number, which would not repay a call. */
TFC_NODISCARD static inline TF_Code tfc_copy_row(const tfc_column *column, void *to, const void *from,
                                                 TF_Status *status) {
    if (column->dtype == TF_STRING && column->width == 1)
        return tfc_string_copy(to, from, status);
    if (!tfc_dtype_is_plain(column->dtype))
        return tfc_copy_elements(column->dtype, to, from, column->width, status);
    tfc_copy_short(to, from, column->width * tfc_dtype_size(column->dtype));
    return TF_OK;
}

/* Bit for bit. They are not resources or variants. */
bool tfc_same_elements(TF_DataType dtype, const void *a, const void *b, size_t count);

static inline bool tfc_entries_same_key(const tfc_entries *entries, const void *a, const void *b) {
    if (entries->keys.dtype == TF_INT64 && entries->keys.width == 1)
        return *(const int64_t *)a == *(const int64_t *)b;
    return tfc_same_elements(entries->keys.dtype, a, b, entries->keys.width);
}

size_t tfc_entries_find(const tfc_entries *entries, const void *key);
/* The same for consecutive keys, and faster in a large table. */
void tfc_entries_find_many(const tfc_entries *entries, const void *keys, size_t count, size_t *rows);
/* Adds a last row, unless the key has one. *found is that, or TFC_NO_ROW. */
TFC_NODISCARD TF_Code tfc_entries_add(tfc_entries *entries, const void *key, const void *value, size_t *found,
                                      TF_Status *status);
/* Adds a last row, or replaces the value of the key's row. */
TFC_NODISCARD TF_Code tfc_entries_put(tfc_entries *entries, const void *key, const void *value, TF_Status *status);
/* The same for `count` rows of `keys` and `values` in turn: those that `picked` lists, or if that is NULL the first. */
TFC_NODISCARD TF_Code tfc_entries_put_many(tfc_entries *entries, size_t count, const int64_t *picked, const void *keys,
                                           const void *values, TF_Status *status);
/* The last row takes the removed one's number. */
void tfc_entries_remove(tfc_entries *entries, size_t row);
/* Frees all the memory. */
void tfc_entries_clear(tfc_entries *entries);
