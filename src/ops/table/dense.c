/* What sets dense tables apart. Checkpoints hold their buckets, which TensorFlow takes over as they are, so an export
 * puts each key where TensorFlow's hash and probing will find it. */
#include <inttypes.h>

#include "compute/fingerprint.h"
#include "compute/held_tensors.h"
#include "compute/strided.h"
#include "ops/table/table.h"

static TF_Code check_bucket_count(const tfc_call *k, int64_t count) {
    if (count < 4 || (count & (count - 1)) != 0)
        return tfc_invalid(k, "the number of buckets must be a power of two from 4 up, not %" PRId64, count);
    return TF_OK;
}

static TF_Code keep_key(const tfc_call *k, int input, tfc_tensor **key) {
    tfc_release_tensors(key, 1); /* That of an attempt that failed. */
    return input < k->input_count ? tfc_tensor_keep(k->in[input], key, k->status) : TF_OK;
}

TF_Code tfc_dense_table_start(const tfc_call *k, tfc_table *table) {
    table->max_load = tfc_attr_float(k->attrs, "max_load_factor");
    table->bucket_count = tfc_attr_int(k->attrs, "initial_num_buckets");
    if (!(table->max_load > 0 && table->max_load < 1))
        return tfc_invalid(k, "max_load_factor must lie between 0 and 1");
    TFC_TRY(check_bucket_count(k, table->bucket_count));
    if (k->input_count > 1 && (!tfc_shape_equal(k->in[0]->shape, k->in[1]->shape) ||
                               tfc_entries_same_key(&table->entries, k->in[0]->data, k->in[1]->data)))
        return tfc_invalid(k, "empty_key and deleted_key must be different keys of the same shape");
    TFC_TRY(keep_key(k, 0, &table->empty_key));
    return keep_key(k, 1, &table->deleted_key);
}

bool tfc_is_reserved_key(const tfc_table *table, const void *key) {
    return (table->empty_key && tfc_entries_same_key(&table->entries, key, table->empty_key->data)) ||
           (table->deleted_key && tfc_entries_same_key(&table->entries, key, table->deleted_key->data));
}

TF_Code tfc_dense_table_reserve(const tfc_call *k, tfc_table *table, size_t count) {
    int64_t buckets = table->bucket_count;
    while ((float)(table->entries.count + count) > (float)buckets * table->max_load)
        if (!tfc_checked_mul(buckets, 2, &buckets))
            return tfc_fail(k->status, TF_RESOURCE_EXHAUSTED, "max_load_factor asks for too many buckets");
    table->bucket_count = buckets;
    return TF_OK;
}

static uint64_t bucket_hash(const tfc_column *keys, size_t row) {
    uint64_t hash = 0;
    for (size_t i = row * keys->width; i < (row + 1) * keys->width; i++) {
        uint64_t part = keys->dtype == TF_STRING ? tfc_murmur_hash(tfc_string_bytes(tfc_tensor_at(keys->rows, i)))
                                                 : (uint64_t)tfc_tensor_int(keys->rows, i);
        hash = keys->width == 1 ? part : hash ^ (part + 0x9e3779b97f4a7800 + (hash << 10) + (hash >> 4));
    }
    return hash;
}

static void *bucket_at(const tfc_tensor *buckets, size_t bucket) {
    return tfc_tensor_at(buckets, bucket * (size_t)buckets->shape.dims[1]);
}

static TF_Code set_bucket(const tfc_call *k, int output, size_t bucket, const void *row) {
    const tfc_tensor *buckets = k->out[output];
    return tfc_copy_elements(buckets->dtype, bucket_at(buckets, bucket), row, (size_t)buckets->shape.dims[1],
                             k->status);
}

TF_Code tfc_dense_table_export(const tfc_call *k, const tfc_table *table) {
    const tfc_entries *entries = &table->entries;
    TFC_TRY(tfc_new_output(k, 0, TFC_SHAPE(table->bucket_count, table->key_length)));
    TFC_TRY(tfc_new_output(k, 1, TFC_SHAPE(table->bucket_count, table->value_length)));
    tfc_clear_elements(k->out[1]->dtype, k->out[1]->data, k->out[1]->count);
    size_t bucket_count = (size_t)table->bucket_count;
    TFC_TRY(tfc_copy_rows(k, entries->keys.dtype, k->out[0]->data, entries->keys.width, table->empty_key->data, 0,
                          bucket_count, entries->keys.width));

    /* Steps of 1, 2, 3... visit every bucket, and there are never more entries than buckets. */
    for (size_t row = 0; row < entries->count; row++) {
        size_t bucket = bucket_hash(&entries->keys, row) & (bucket_count - 1);
        for (size_t step = 1; !tfc_is_reserved_key(table, bucket_at(k->out[0], bucket)); step++)
            bucket = (bucket + step) & (bucket_count - 1);
        TFC_TRY(set_bucket(k, 0, bucket, tfc_column_row(&entries->keys, row)));
        TFC_TRY(set_bucket(k, 1, bucket, tfc_column_row(&entries->values, row)));
    }
    return TF_OK;
}

/* Returns how many of the buckets hold an entry. Those are scattered at random, so integers take no branch on it. */
static size_t list_used(const tfc_table *table, const tfc_tensor *keys, size_t buckets, int64_t *used) {
    size_t count = 0;
    if (keys->dtype == TF_INT64 && keys->count == buckets && buckets > 0) {
        const int64_t *key = keys->data, empty = tfc_tensor_int(table->empty_key, 0);
        const int64_t deleted = table->deleted_key ? tfc_tensor_int(table->deleted_key, 0) : empty;
        for (size_t bucket = 0; bucket < buckets; bucket++) {
            used[count] = (int64_t)bucket;
            count += (key[bucket] != empty) & (key[bucket] != deleted);
        }
        return count;
    }
    for (size_t bucket = 0; bucket < buckets; bucket++)
        if (!tfc_is_reserved_key(table, bucket_at(keys, bucket)))
            used[count++] = (int64_t)bucket;
    return count;
}

TF_Code tfc_dense_table_import(const tfc_call *k, tfc_table *table) {
    const tfc_tensor *keys = k->in[1], *values = k->in[2];
    int64_t count = keys->shape.rank == 2 ? keys->shape.dims[0] : TFC_UNKNOWN;
    if (!tfc_shape_equal(keys->shape, TFC_SHAPE(count, table->key_length)) ||
        !tfc_shape_equal(values->shape, TFC_SHAPE(count, table->value_length)))
        return tfc_invalid(k, "keys of shape %s and values of shape %s are not this table's buckets",
                           TFC_SHAPE_TEXT(keys->shape), TFC_SHAPE_TEXT(values->shape));
    TFC_TRY(check_bucket_count(k, count));
    TFC_TRY(tfc_will_hold(table, values, k->status));
    const size_t buckets = keys->count > 0 ? (size_t)count : 0;
    int64_t *used = tfc_scratch(k, buckets, sizeof *used);
    if (!used)
        return TF_RESOURCE_EXHAUSTED;
    tfc_entries_clear(&table->entries);
    table->bucket_count = count;
    return tfc_entries_put_many(&table->entries, list_used(table, keys, buckets, used), used, keys->data, values->data,
                                k->status);
}
