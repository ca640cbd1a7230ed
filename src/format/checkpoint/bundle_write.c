/* Writing a bundle, and merging several.
 *
 * A bundle is several files, and no system call replaces them together. But the names of the shards hold their count,
 * which the index gives. So over an old bundle the new one goes in twice: first as an interim bundle, padded with empty
 * shards to a count whose names are not in use, and then under its proper names. At every moment the index and the
 * shards that it names are one whole bundle. */
#include "format/checkpoint/crc32c.h"
#include "format/checkpoint/index.h"
#include "format/proto/wire.h"
#include "tensor/string.h"

enum { MOST_SHARDS = 99999 }; /* Their names have five digits, but a damaged index may claim any number. */

typedef struct keyed_entry {
    tfc_bytes key;
    Tfc__BundleEntryProto *proto;
} keyed_entry;

typedef struct writer {
    tfc_encoder e; /* Its region also holds the drafts. */
    const tfc_files *files;
    const char *prefix;
    int shard_count;
    tfc_draft **shards;
    TFC_VECTOR(const char *) obsolete; /* Files to remove once the new bundle is in place. */
    TFC_VECTOR(keyed_entry) entries;
    tfc_map by_key;
    tfc_table table;
    tfc_text buffer;
} writer;

static TF_Code free_writer(writer *w, TF_Code code) {
    tfc_vector_free(&w->obsolete);
    tfc_vector_free(&w->entries);
    tfc_map_free(&w->by_key);
    tfc_vector_free(&w->table);
    tfc_text_free(&w->buffer);
    tfc_region_free(&w->e.region);
    return code;
}

TF_Code tfc_table_add_message(tfc_table *table, tfc_encoder *e, tfc_bytes key, const void *message) {
    TFC_TRY(e->code);
    tfc_text packed = {0};
    TF_Code code = tfc_pack(message, &packed, e->status);
    tfc_table_row row = {key, {tfc_region_copy(&e->region, packed.data, packed.size), packed.size}};
    tfc_text_free(&packed);
    TFC_TRY(code);
    return key.data && row.value.data && tfc_vector_push(table, row) ? TF_OK : tfc_out_of_memory(e->status);
}

static bool have_same_shape(const Tfc__TensorShapeProto *a, const Tfc__TensorShapeProto *b) {
    bool same = a && b && a->n_dim == b->n_dim;
    for (size_t i = 0; same && i < a->n_dim; i++)
        same = a->dim[i]->size == b->dim[i]->size;
    return same;
}

/* Entries that list slices of the same tensor become one. */
static TF_Code add_entry(writer *w, tfc_bytes key, Tfc__BundleEntryProto *entry) {
    TFC_TRY(w->e.code);
    Tfc__BundleEntryProto *earlier = key.data ? tfc_map_get(&w->by_key, key) : NULL;
    if (!earlier) {
        bool added =
            key.data && tfc_vector_push(&w->entries, (keyed_entry){key, entry}) && tfc_map_put(&w->by_key, key, entry);
        return added ? TF_OK : tfc_out_of_memory(w->e.status);
    }
    if (earlier->n_slices == 0 || entry->n_slices == 0)
        return tfc_fail(w->e.status, TF_INVALID_ARGUMENT, "'%.*s' would be in the checkpoint twice",
                        TFC_BYTES_ARGS(key));
    if (earlier->dtype != entry->dtype || !have_same_shape(earlier->shape, entry->shape))
        return tfc_fail(w->e.status, TF_INVALID_ARGUMENT, "the slices of '%.*s' disagree about its type or shape",
                        TFC_BYTES_ARGS(key));
    Tfc__TensorSliceProto **slices = tfc_encoder_alloc(&w->e, earlier->n_slices + entry->n_slices, sizeof(void *));
    if (!slices)
        return w->e.code;
    memcpy(slices, earlier->slices, earlier->n_slices * sizeof(void *));
    memcpy(slices + earlier->n_slices, entry->slices, entry->n_slices * sizeof(void *));
    earlier->slices = slices;
    earlier->n_slices += entry->n_slices;
    return TF_OK;
}

/* Puts the index on the disk, under a temporary name. */
static TF_Code draft_index(writer *w, const char *path, int shard_count, tfc_draft **index) {
    Tfc__VersionDef version = TFC__VERSION_DEF__INIT;
    version.producer = 1;
    Tfc__BundleHeaderProto header = TFC__BUNDLE_HEADER_PROTO__INIT;
    header.num_shards = shard_count;
    header.version = &version;
    w->table.count = 0;
    TFC_TRY(tfc_table_add_message(&w->table, &w->e, tfc_bytes_of(""), &header));
    for (size_t i = 0; i < w->entries.count; i++)
        TFC_TRY(tfc_table_add_message(&w->table, &w->e, w->entries.items[i].key, w->entries.items[i].proto));
    w->buffer.size = 0;
    TFC_TRY(tfc_table_encode(&w->table, &w->buffer, w->e.status));
    TFC_TRY(tfc_draft_begin(w->files, path, &w->e.region, index, w->e.status));
    TFC_TRY(tfc_draft_append(*index, w->buffer.data, w->buffer.size, w->e.status));
    return tfc_draft_finish(*index, w->e.status);
}

/* A bundle whose files are all on the disk, under temporary names. */
typedef struct drafted_bundle {
    int shard_count;
    tfc_draft **shards, *index;
} drafted_bundle;

static TF_Code publish(const drafted_bundle *bundle, TF_Status *status) {
    for (int i = 0; i < bundle->shard_count; i++)
        TFC_TRY(tfc_draft_publish(bundle->shards[i], status));
    return tfc_draft_publish(bundle->index, status);
}

static TF_Code mark_obsolete(writer *w, const char *path) {
    return path && tfc_vector_push(&w->obsolete, path) ? TF_OK : tfc_out_of_memory(w->e.status);
}

static TF_Code mark_shards_obsolete(writer *w, const char *prefix, int count) {
    for (int i = 0; i < TFC_MIN(count, MOST_SHARDS); i++)
        TFC_TRY(mark_obsolete(w, tfc_bundle_shard_path(&w->e.region, prefix, i, count)));
    return TF_OK;
}

/* The count is 0 if the old index cannot be read. */
static TF_Code count_old_shards(writer *w, int *count) {
    tfc_region scratch = {0};
    const tfc_table *table;
    const TF_Code code = tfc_read_bundle_index(w->files, w->prefix, &scratch, &table, count, w->e.status);
    tfc_region_free(&scratch);
    if (code == TF_OK || code == TF_RESOURCE_EXHAUSTED)
        return code;
    tfc_status_clear(w->e.status);
    *count = 0;
    return TF_OK;
}

static TF_Code draft_interim_shard(writer *w, int shard, drafted_bundle *interim) {
    const char *path = tfc_bundle_shard_path(&w->e.region, w->prefix, shard, interim->shard_count);
    if (!path)
        return tfc_out_of_memory(w->e.status);
    tfc_draft **draft = &interim->shards[shard];
    if (shard < w->shard_count)
        return tfc_draft_copy(w->files, tfc_draft_location(w->shards[shard]), path, &w->e.region, draft, w->e.status);
    TFC_TRY(tfc_draft_begin(w->files, path, &w->e.region, draft, w->e.status));
    return tfc_draft_finish(*draft, w->e.status);
}

/* The old bundle may itself be the interim one of a save that was killed, so there are two counts to choose from. */
static TF_Code draft_interim(writer *w, const char *index_path, drafted_bundle *interim) {
    int old_count;
    TFC_TRY(count_old_shards(w, &old_count));
    const int one_more = w->shard_count + 1, two_more = w->shard_count + 2;
    TFC_TRY(mark_shards_obsolete(w, w->prefix, one_more));
    TFC_TRY(mark_shards_obsolete(w, w->prefix, two_more));
    if (old_count < w->shard_count || old_count > two_more)
        TFC_TRY(mark_shards_obsolete(w, w->prefix, old_count));
    interim->shard_count = old_count == one_more ? two_more : one_more;
    interim->shards = tfc_encoder_alloc(&w->e, (size_t)interim->shard_count, sizeof(tfc_draft *));
    if (!interim->shards)
        return w->e.code;
    for (int i = 0; i < interim->shard_count; i++)
        TFC_TRY(draft_interim_shard(w, i, interim));
    return draft_index(w, index_path, interim->shard_count, &interim->index);
}

/* Whatever needs memory or space on the disk comes before the first file is replaced. */
static TF_Code install(writer *w) {
    const char *index_path = tfc_bundle_index_path(&w->e.region, w->prefix);
    if (!index_path)
        return tfc_out_of_memory(w->e.status);
    drafted_bundle proper = {w->shard_count, w->shards}, interim = {0};
    TFC_TRY(draft_index(w, index_path, w->shard_count, &proper.index));
    if (tfc_path_kind_of(w->files, index_path) == TFC_PATH_FILE) {
        TFC_TRY(draft_interim(w, index_path, &interim));
        TFC_TRY(publish(&interim, w->e.status));
    }
    TFC_TRY(publish(&proper, w->e.status));
    for (size_t i = 0; i < w->obsolete.count; i++)
        tfc_remove_file(w->files, w->obsolete.items[i]);
    return TF_OK;
}

/* Returns the checksum. */
static uint32_t lay_out_strings(const tfc_tensor *tensor, tfc_text *out) {
    const TF_TString *strings = tensor->data;
    uint32_t crc = 0;
    for (size_t i = 0; i < tensor->count; i++) {
        tfc_wire_put_varint(out, TF_TString_GetSize(&strings[i]));
        crc = tfc_crc32c_of_length(crc, TF_TString_GetSize(&strings[i]));
    }
    size_t after_lengths = out->size;
    tfc_wire_put_fixed(out, sizeof crc, tfc_crc32c_mask(crc));
    for (size_t i = 0; i < tensor->count; i++)
        tfc_text_append(out, TF_TString_GetDataPointer(&strings[i]), TF_TString_GetSize(&strings[i]));
    return out->failed ? 0 : tfc_crc32c(crc, out->data + after_lengths, out->size - after_lengths);
}

static TF_Code append_elements(writer *w, const tfc_tensor *tensor, tfc_draft *shard, Tfc__BundleEntryProto *entry) {
    tfc_bytes stored = {tensor->data, tfc_tensor_bytes(tensor)};
    if (tensor->dtype == TF_STRING) {
        w->buffer.size = 0;
        entry->crc32c = tfc_crc32c_mask(lay_out_strings(tensor, &w->buffer));
        if (w->buffer.failed)
            return tfc_out_of_memory(w->e.status);
        stored = tfc_text_bytes(&w->buffer);
    } else {
        entry->crc32c = tfc_crc32c_mask(tfc_crc32c(0, stored.data, stored.size));
    }
    entry->size = (int64_t)stored.size;
    return tfc_draft_append(shard, stored.data, stored.size, w->e.status);
}

static Tfc__BundleEntryProto *new_entry(tfc_encoder *e, TF_DataType dtype, tfc_shape shape) {
    Tfc__BundleEntryProto *entry = tfc_encoder_message(e, &tfc__bundle_entry_proto__descriptor);
    if (entry) {
        entry->dtype = (Tfc__DataType)dtype;
        entry->shape = tfc_shape_to_proto(e, shape);
    }
    return entry;
}

static TF_Code add_tensor(writer *w, const tfc_tensor_to_save *item, tfc_draft *shard, int64_t *offset) {
    Tfc__BundleEntryProto *entry = new_entry(&w->e, item->tensor->dtype, item->tensor->shape);
    if (!entry)
        return w->e.code;
    TFC_TRY(append_elements(w, item->tensor, shard, entry));
    entry->offset = *offset;
    *offset += entry->size;
    if (!item->slice || tfc_shape_equal(item->slice->shape, item->slice->whole))
        return add_entry(w, item->name, entry);

    Tfc__BundleEntryProto *whole = new_entry(&w->e, item->tensor->dtype, item->slice->whole);
    if (!whole || !(whole->slices = tfc_encoder_list(&w->e, 1, &whole->n_slices)))
        return w->e.code;
    whole->slices[0] = tfc_slice_to_proto(&w->e, item->slice);
    TFC_TRY(add_entry(w, item->name, whole));
    return add_entry(w, tfc_slice_key(&w->e.region, item->name, item->slice), entry);
}

static TF_Code save(writer *w, size_t count, const tfc_tensor_to_save *tensors) {
    const char *path = tfc_bundle_shard_path(&w->e.region, w->prefix, 0, 1);
    w->shards = tfc_region_new(&w->e.region, tfc_draft *, 1);
    if (!path || !w->shards)
        return tfc_out_of_memory(w->e.status);
    TFC_TRY(tfc_draft_begin(w->files, path, &w->e.region, &w->shards[0], w->e.status));
    tfc_draft *shard = w->shards[0];
    int64_t offset = 0;
    for (size_t i = 0; i < count; i++)
        TFC_TRY(add_tensor(w, &tensors[i], shard, &offset));
    TFC_TRY(tfc_draft_finish(shard, w->e.status));
    return install(w);
}

TF_Code tfc_save_bundle(const tfc_files *files, const char *prefix, size_t count, const tfc_tensor_to_save *tensors,
                        TF_Status *status) {
    writer w = {{.status = status}, files, prefix, .shard_count = 1};
    return free_writer(&w, save(&w, count, tensors));
}

/* Takes the entries of one bundle, whose shards will follow those so far. */
static TF_Code take_entries(writer *w, const char *source, int *shard_count) {
    const tfc_table *table;
    TFC_TRY(tfc_read_bundle_index(w->files, source, &w->e.region, &table, shard_count, w->e.status));
    int first_shard = w->shard_count;
    if (*shard_count < 0 || *shard_count > MOST_SHARDS - first_shard)
        return tfc_fail(w->e.status, TF_DATA_LOSS, "%s claims to have %d shards", source, *shard_count);
    w->shard_count += *shard_count;
    for (size_t i = 1; i < table->count; i++) {
        Tfc__BundleEntryProto *entry;
        if (tfc_unpack(&tfc__bundle_entry_proto__descriptor, table->items[i].value, &w->e.region, &entry,
                       w->e.status) != TF_OK)
            return tfc_blame_file(source, w->e.status);
        if (entry->shard_id < 0 || entry->shard_id >= *shard_count)
            return tfc_fail(w->e.status, TF_DATA_LOSS, "%s has no shard %d", source, entry->shard_id);
        entry->shard_id += first_shard;
        TFC_TRY(add_entry(w, table->items[i].key, entry));
    }
    return TF_OK;
}

static TF_Code is_destination(writer *w, const char *source_index, bool *out) {
    const char *own = tfc_bundle_index_path(&w->e.region, w->prefix);
    if (!own)
        return tfc_out_of_memory(w->e.status);
    *out = false;
    if (tfc_path_kind_of(w->files, own) == TFC_PATH_MISSING)
        return TF_OK;
    TFC_TRY(tfc_resolve_path(&w->e.region, own, &own, w->e.status));
    TFC_TRY(tfc_resolve_path(&w->e.region, source_index, &source_index, w->e.status));
    *out = strcmp(own, source_index) == 0;
    return TF_OK;
}

/* The source stays whole until the merged bundle is in place. */
static TF_Code take_shards(writer *w, const char *source, int count, int first) {
    for (int i = 0; i < count; i++) {
        const char *from = tfc_bundle_shard_path(&w->e.region, source, i, count);
        const char *to = tfc_bundle_shard_path(&w->e.region, w->prefix, first + i, w->shard_count);
        if (!from || !to)
            return tfc_out_of_memory(w->e.status);
        if (tfc_path_kind_of(w->files, from) != TFC_PATH_FILE)
            return tfc_fail(w->e.status, TF_NOT_FOUND, "the shard %s is missing", from);
        TFC_TRY(tfc_draft_copy(w->files, from, to, &w->e.region, &w->shards[first + i], w->e.status));
    }
    const char *index = tfc_bundle_index_path(&w->e.region, source);
    if (!index)
        return tfc_out_of_memory(w->e.status);
    bool is_replaced;
    TFC_TRY(is_destination(w, index, &is_replaced));
    if (is_replaced)
        return TF_OK;
    TFC_TRY(mark_obsolete(w, index));
    return mark_shards_obsolete(w, source, count);
}

static TF_Code merge(writer *w, tfc_paths sources) {
    int *shard_counts = tfc_encoder_alloc(&w->e, sources.count, sizeof(int));
    if (!shard_counts)
        return w->e.code;
    for (size_t s = 0; s < sources.count; s++)
        TFC_TRY(take_entries(w, sources.items[s], &shard_counts[s]));
    w->shards = tfc_encoder_alloc(&w->e, (size_t)w->shard_count, sizeof(tfc_draft *));
    TFC_TRY(w->e.code);
    int first = 0;
    for (size_t s = 0; s < sources.count; first += shard_counts[s++])
        TFC_TRY(take_shards(w, sources.items[s], shard_counts[s], first));
    return install(w);
}

TF_Code tfc_merge_bundles(const tfc_files *files, tfc_paths sources, const char *prefix, TF_Status *status) {
    writer w = {{.status = status}, files, prefix};
    return free_writer(&w, merge(&w, sources));
}
