/* A chained hash table over two dense columns. There are more chains than rows, so that most are short. */
#include "compute/row_table.h"

#include "base/hash_word.h"
#include "base/map.h"
#include "base/memory/alloc.h"
#include "kernels/dispatch/vectorized.h"

enum { FIRST_CAPACITY = 8, CHAINS_PER_ROW = 2 };

bool tfc_same_elements(TF_DataType dtype, const void *a, const void *b, size_t count) {
    if (dtype == TF_INT64 && count == 1)
        return *(const int64_t *)a == *(const int64_t *)b;
    if (dtype != TF_STRING)
        return memcmp(a, b, count * tfc_dtype_size(dtype)) == 0;
    const TF_TString *x = a, *y = b;
    for (size_t i = 0; i < count; i++) /* Short strings that were copied whole are equal in every byte. */
        if (!(TF_TString_GetType(&x[i]) == TF_TSTR_SMALL &&
              memcmp((const char *)&x[i], (const char *)&y[i], sizeof *x) == 0) &&
            !tfc_bytes_equal(tfc_string_bytes(&x[i]), tfc_string_bytes(&y[i])))
            return false;
    return true;
}

static size_t row_bytes(const tfc_column *column) {
    return column->width * tfc_dtype_size(column->dtype);
}

TFC_INLINE size_t *chain_of(const tfc_entries *entries, const void *key) {
    const tfc_column *keys = &entries->keys;
    uint64_t hash = (uintptr_t)entries->heads; /* A seed that a model cannot know. */
    if (keys->dtype == TF_INT64 && keys->width == 1)
        hash = tfc_hash_word(*(const uint64_t *)key, hash);
    else if (keys->dtype != TF_STRING)
        hash = tfc_hash(key, keys->width * tfc_dtype_size(keys->dtype), hash);
    for (size_t i = 0; keys->dtype == TF_STRING && i < keys->width; i++) {
        tfc_bytes bytes = tfc_string_bytes((const TF_TString *)key + i);
        hash = tfc_hash(bytes.data, bytes.size, hash);
    }
    return &entries->heads[hash & (CHAINS_PER_ROW * entries->capacity - 1)];
}

/* Follows a chain from `row` on. */
TFC_INLINE size_t search(const tfc_entries *entries, size_t row, const void *key) {
    if (entries->keys.dtype == TF_INT64 && entries->keys.width == 1) {
        while (row != TFC_NO_ROW && ((const int64_t *)entries->keys.rows->data)[row] != *(const int64_t *)key)
            row = entries->next[row];
        return row;
    }
    while (row != TFC_NO_ROW && !tfc_entries_same_key(entries, tfc_column_row(&entries->keys, row), key))
        row = entries->next[row];
    return row;
}

size_t tfc_entries_find(const tfc_entries *entries, const void *key) {
    return entries->count > 0 ? search(entries, *chain_of(entries, key), key) : TFC_NO_ROW;
}

/* All the heads are read first. No branch waits for one, so their cache misses overlap. */
void tfc_entries_find_many(const tfc_entries *entries, const void *keys, size_t count, size_t *rows) {
    const size_t step = row_bytes(&entries->keys);
    for (size_t i = 0; i < count; i++)
        rows[i] = entries->count > 0 ? *chain_of(entries, (const char *)keys + i * step) : TFC_NO_ROW;
    for (size_t i = 0; i < count; i++)
        rows[i] = search(entries, rows[i], (const char *)keys + i * step);
}

static void link_row(tfc_entries *entries, size_t row) {
    size_t *head = chain_of(entries, tfc_column_row(&entries->keys, row));
    entries->next[row] = *head;
    *head = row;
}

static void unlink_row(tfc_entries *entries, size_t row) {
    size_t *link = chain_of(entries, tfc_column_row(&entries->keys, row));
    while (*link != row)
        link = &entries->next[*link];
    *link = entries->next[row];
}

/* Hands what the elements own to ones that own nothing. */
static void move_elements(TF_DataType dtype, void *to, void *from, size_t count) {
    memcpy(to, from, count * tfc_dtype_size(dtype));
    memset(from, 0, count * tfc_dtype_size(dtype));
}

static TF_Code grow_column(tfc_column *column, size_t count, size_t capacity, TF_Status *status) {
    tfc_tensor *rows;
    TFC_TRY(tfc_tensor_new(column->dtype, TFC_SHAPE((int64_t)capacity, (int64_t)column->width), &rows, status));
    if (column->rows)
        move_elements(column->dtype, rows->data, column->rows->data, count * column->width);
    tfc_tensor_release(column->rows);
    column->rows = rows;
    return TF_OK;
}

static TF_Code grow(tfc_entries *entries, TF_Status *status) {
    const size_t capacity = TFC_MAX(2 * entries->capacity, FIRST_CAPACITY);
    TFC_TRY(grow_column(&entries->keys, entries->count, capacity, status));
    TFC_TRY(grow_column(&entries->values, entries->count, capacity, status));
    size_t *links = tfc_calloc(capacity, (CHAINS_PER_ROW + 1) * sizeof *links);
    if (!links)
        return tfc_out_of_memory(status);
    tfc_free(entries->heads);
    entries->heads = links;
    entries->next = links + CHAINS_PER_ROW * capacity;
    entries->capacity = capacity;
    for (size_t i = 0; i < CHAINS_PER_ROW * capacity; i++)
        entries->heads[i] = TFC_NO_ROW;
    for (size_t row = 0; row < entries->count; row++)
        link_row(entries, row);
    return TF_OK;
}

static TF_Code set_row(const tfc_column *column, size_t row, const void *elements, TF_Status *status) {
    return tfc_copy_row(column, tfc_column_row(column, row), elements, status);
}

static TF_Code append(tfc_entries *entries, const void *key, const void *value, size_t *head, TF_Status *status) {
    if (entries->count == entries->capacity) {
        TFC_TRY(grow(entries, status));
        head = chain_of(entries, key);
    }
    TFC_TRY(set_row(&entries->keys, entries->count, key, status));
    TFC_TRY(set_row(&entries->values, entries->count, value, status));
    entries->next[entries->count] = *head;
    *head = entries->count++;
    return TF_OK;
}

TF_Code tfc_entries_add(tfc_entries *entries, const void *key, const void *value, size_t *found, TF_Status *status) {
    if (entries->capacity == 0)
        TFC_TRY(grow(entries, status));
    size_t *head = chain_of(entries, key);
    *found = search(entries, *head, key);
    return *found == TFC_NO_ROW ? append(entries, key, value, head, status) : TF_OK;
}

TF_Code tfc_entries_put(tfc_entries *entries, const void *key, const void *value, TF_Status *status) {
    size_t row;
    TFC_TRY(tfc_entries_add(entries, key, value, &row, status));
    return row == TFC_NO_ROW ? TF_OK : set_row(&entries->values, row, value, status);
}

TF_Code tfc_entries_put_many(tfc_entries *entries, size_t count, const int64_t *picked, const void *keys,
                             const void *values, TF_Status *status) {
    if (count > 0 && entries->capacity == 0)
        TFC_TRY(grow(entries, status));
    const size_t key_bytes = row_bytes(&entries->keys), value_bytes = row_bytes(&entries->values);
    const bool is_plain = tfc_dtype_is_plain(entries->values.dtype);
    for (size_t i = 0; i < count; i++) {
        const size_t pair = picked ? (size_t)picked[i] : i;
        const char *key = (const char *)keys + pair * key_bytes, *value = (const char *)values + pair * value_bytes;
        size_t *head = chain_of(entries, key);
        const size_t row = search(entries, *head, key);
        if (row == TFC_NO_ROW)
            TFC_TRY(append(entries, key, value, head, status));
        else if (is_plain)
            tfc_copy_short((char *)entries->values.rows->data + row * value_bytes, value, value_bytes);
        else
            TFC_TRY(set_row(&entries->values, row, value, status));
    }
    return TF_OK;
}

static void replace_row(const tfc_column *column, size_t row, size_t last) {
    tfc_clear_elements(column->dtype, tfc_column_row(column, row), column->width);
    if (row != last)
        move_elements(column->dtype, tfc_column_row(column, row), tfc_column_row(column, last), column->width);
}

void tfc_entries_remove(tfc_entries *entries, size_t row) {
    size_t last = --entries->count;
    unlink_row(entries, row);
    if (row != last)
        unlink_row(entries, last);
    replace_row(&entries->keys, row, last);
    replace_row(&entries->values, row, last);
    if (row != last)
        link_row(entries, row);
}

void tfc_entries_clear(tfc_entries *entries) {
    tfc_tensor_release(entries->keys.rows);
    tfc_tensor_release(entries->values.rows);
    tfc_free(entries->heads);
    *entries =
        (tfc_entries){{entries->keys.dtype, entries->keys.width}, {entries->values.dtype, entries->values.width}};
}
