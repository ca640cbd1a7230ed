/* What reading has in common between the two formats: the list of tensors, and assembling one from its pieces. */
#include "format/checkpoint/index.h"

#include "format/mistaken_file.h"

TF_Code tfc_blame_file(const char *path, TF_Status *status) {
    return tfc_add_context(status, tfc_recode_damage(status) == TF_DATA_LOSS ? "%s is damaged" : "%s", path);
}

static void free_table(void *object) {
    tfc_table *table = object;
    tfc_vector_free(table);
}

TF_Code tfc_read_table(const tfc_files *files, const char *path, tfc_region *region, const tfc_table **table,
                       tfc_bytes *header, TF_Status *status) {
    tfc_bytes contents;
    TFC_TRY(tfc_read_file(files, path, region, &contents, status));
    tfc_table *rows = tfc_region_new(region, tfc_table, 1);
    if (!rows || !tfc_region_defer(region, free_table, rows))
        return tfc_out_of_memory(status);
    TF_Code code = tfc_table_decode(contents, region, rows, status);
    const char *advice = code == TF_DATA_LOSS ? tfc_explain_mistaken_file(contents) : NULL;
    if (advice)
        return tfc_fail(status, TF_DATA_LOSS, "%s is not a checkpoint: %s", path, advice);
    if (code != TF_OK)
        return tfc_blame_file(path, status);
    if (rows->count == 0 || rows->items[0].key.size > 0)
        return tfc_fail(status, TF_DATA_LOSS, "%s is damaged: it has no header", path);
    *table = rows;
    *header = rows->items[0].value;
    return TF_OK;
}

static TF_Code find_or_add(tfc_checkpoint *checkpoint, const tfc_index_entry *entry, tfc_region *region,
                           tfc_saved_tensor **out, TF_Status *status) {
    tfc_saved_tensor described = {entry->name, (TF_DataType)entry->dtype};
    TFC_TRY(tfc_shape_from_proto(entry->shape, region, &described.shape, status));
    tfc_saved_tensor *tensor = *out = tfc_map_get(&checkpoint->by_name, entry->name);
    if (tensor)
        return tensor->dtype == described.dtype && tfc_shape_equal(tensor->shape, described.shape)
                   ? TF_OK
                   : tfc_fail(status, TF_DATA_LOSS, "its slices disagree about its type or shape");
    tensor = *out = tfc_region_copy(region, &described, sizeof described);
    if (!tensor || !tfc_vector_push(&checkpoint->tensors, tensor) ||
        !tfc_map_put(&checkpoint->by_name, tensor->name, tensor))
        return tfc_out_of_memory(status);
    return TF_OK;
}

static TF_Code add_piece(tfc_saved_tensor *tensor, const Tfc__TensorSliceProto *slice, const tfc_table *table,
                         tfc_region *region, TF_Status *status) {
    tfc_saved_piece *piece = tfc_region_new(region, tfc_saved_piece, 1);
    if (!piece)
        return tfc_out_of_memory(status);
    TFC_TRY(tfc_slice_from_proto(slice, tensor->shape, region, &piece->slice, status));
    piece->next = tensor->pieces;
    tensor->pieces = piece;
    if (!slice)
        return TF_OK;
    tfc_bytes key = tfc_slice_key(region, tensor->name, &piece->slice);
    if (!key.data)
        return tfc_out_of_memory(status);
    const tfc_table_row *row = tfc_table_find(table, key);
    if (!row)
        return tfc_fail(status, TF_DATA_LOSS, "one of its slices is missing");
    piece->row = row->value;
    return TF_OK;
}

static TF_Code add_entry(tfc_checkpoint *checkpoint, const tfc_index_entry *entry, const tfc_table *table,
                         tfc_region *region, TF_Status *status) {
    tfc_saved_tensor *tensor;
    TFC_TRY(find_or_add(checkpoint, entry, region, &tensor, status));
    for (size_t i = 0; i < entry->slice_count; i++)
        TFC_TRY(add_piece(tensor, entry->slices[i], table, region, status));
    if (entry->slice_count == 0) {
        TFC_TRY(add_piece(tensor, NULL, table, region, status));
        tensor->pieces->row = entry->row;
    }
    return TF_OK;
}

TF_Code tfc_checkpoint_add(tfc_checkpoint *checkpoint, const tfc_index_entry *entry, const tfc_table *table,
                           tfc_region *region, TF_Status *status) {
    if (add_entry(checkpoint, entry, table, region, status) != TF_OK)
        return tfc_add_context(status, "tensor '%.*s'", TFC_BYTES_ARGS(entry->name));
    return TF_OK;
}

static void close_checkpoint(void *object) {
    tfc_checkpoint *checkpoint = object;
    tfc_vector_free(&checkpoint->tensors);
    tfc_map_free(&checkpoint->by_name);
}

/* Users often name one of a bundle's files instead of its prefix. */
static bool names_part_of_bundle(const char *path) {
    const char *suffix = strrchr(path, '.');
    return suffix && (strcmp(suffix, ".index") == 0 || strncmp(suffix, ".data-", strlen(".data-")) == 0);
}

TF_Code tfc_checkpoint_open(const tfc_files *files, const char *path, tfc_region *region, const tfc_checkpoint **out,
                            TF_Status *status) {
    tfc_checkpoint *checkpoint = tfc_region_new(region, tfc_checkpoint, 1);
    const char *copy = tfc_region_strdup(region, path);
    const char *index = tfc_bundle_index_path(region, path);
    if (!checkpoint || !copy || !index || !tfc_region_defer(region, close_checkpoint, checkpoint))
        return tfc_out_of_memory(status);
    *checkpoint = (tfc_checkpoint){files, copy};
    *out = checkpoint;
    if (tfc_path_kind_of(files, index) != TFC_PATH_MISSING)
        return tfc_open_bundle(checkpoint, region, status);
    TF_Code code = tfc_open_legacy_checkpoint(checkpoint, region, status);
    if (code == TF_DATA_LOSS && names_part_of_bundle(path))
        return tfc_fail(status, code, "%s is only part of a checkpoint. Leave out '%s'", path, strrchr(path, '.'));
    return code;
}

size_t tfc_checkpoint_count(const tfc_checkpoint *checkpoint) {
    return checkpoint->tensors.count;
}

const tfc_saved_tensor *tfc_checkpoint_at(const tfc_checkpoint *checkpoint, size_t index) {
    return checkpoint->tensors.items[index];
}

const tfc_saved_tensor *tfc_checkpoint_find(const tfc_checkpoint *checkpoint, tfc_bytes name) {
    return tfc_map_get(&checkpoint->by_name, name);
}

typedef struct reading {
    tfc_checkpoint_reads *reads;
    const tfc_saved_tensor *saved;
    tfc_region scratch;
    TF_Status *status;
} reading;

static TF_Code read_piece(reading *r, const tfc_saved_piece *piece, tfc_tensor **out) {
    tfc_region scratch = {0};
    TF_Code code = r->reads->checkpoint->read_piece(r->reads, r->saved->dtype, piece, &scratch, out, r->status);
    tfc_region_free(&scratch);
    return code;
}

/* A piece that has been read. */
typedef struct part {
    const struct part *next;
    const tfc_slice *slice;
    tfc_tensor *tensor;
} part;

/* Reads the pieces that `wanted` needs, which must cover it exactly once. */
static TF_Code read_parts(reading *r, const tfc_slice *wanted, const part **parts) {
    int64_t covered = 0;
    for (const tfc_saved_piece *piece = r->saved->pieces; piece; piece = piece->next) {
        int64_t overlap = tfc_slice_overlap(&piece->slice, wanted);
        if (overlap == 0)
            continue;
        for (const part *other = *parts; other; other = other->next)
            if (tfc_slice_overlap(&piece->slice, other->slice) > 0)
                return tfc_fail(r->status, TF_DATA_LOSS, "its slices overlap");
        part *added = tfc_region_copy(&r->scratch, &(part){*parts, &piece->slice}, sizeof *added);
        if (!added)
            return tfc_out_of_memory(r->status);
        TFC_TRY(read_piece(r, piece, &added->tensor));
        if (!tfc_region_defer(&r->scratch, tfc_tensor_release, added->tensor))
            return tfc_out_of_memory(r->status);
        *parts = added;
        covered += overlap;
    }
    if (covered != tfc_shape_count(wanted->shape))
        return tfc_fail(r->status, TF_INVALID_ARGUMENT,
                        "the slices that were saved do not cover the one that is wanted");
    return TF_OK;
}

static TF_Code read_slice(reading *r, const tfc_slice *wanted, tfc_tensor **out) {
    tfc_slice all;
    if (!wanted) {
        TFC_TRY(tfc_slice_from_proto(NULL, r->saved->shape, &r->scratch, &all, r->status));
        wanted = &all;
    }
    if (!tfc_shape_equal(wanted->whole, r->saved->shape))
        return tfc_fail(r->status, TF_INVALID_ARGUMENT, "it was saved with the shape %s, not %s",
                        TFC_SHAPE_TEXT(r->saved->shape), TFC_SHAPE_TEXT(wanted->whole));
    const part *parts = NULL;
    TFC_TRY(read_parts(r, wanted, &parts));
    if (parts && !parts->next && tfc_shape_equal(parts->slice->shape, wanted->shape)) {
        *out = tfc_tensor_retain(parts->tensor);
        return TF_OK;
    }
    tfc_tensor *joined;
    TFC_TRY(tfc_tensor_new(r->saved->dtype, wanted->shape, &joined, r->status));
    if (!tfc_region_defer(&r->scratch, tfc_tensor_release, joined))
        return tfc_out_of_memory(r->status);
    for (; parts; parts = parts->next)
        TFC_TRY(tfc_slice_copy(wanted, joined, parts->slice, parts->tensor, r->status));
    *out = tfc_tensor_retain(joined);
    return TF_OK;
}

TF_Code tfc_checkpoint_read(tfc_checkpoint_reads *reads, tfc_bytes name, const tfc_slice *slice, tfc_tensor **out,
                            TF_Status *status) {
    const tfc_checkpoint *checkpoint = reads->checkpoint;
    reading r = {reads, tfc_checkpoint_find(checkpoint, name), .status = status};
    if (!r.saved)
        return tfc_fail(status, TF_NOT_FOUND, "the checkpoint %s has no tensor '%.*s'", checkpoint->path,
                        TFC_BYTES_ARGS(name));
    TF_Code code = tfc_dtype_is_valid(r.saved->dtype) && !tfc_dtype_is(r.saved->dtype, TFC_OBJECTS)
                       ? read_slice(&r, slice, out)
                       : tfc_fail(status, TF_UNIMPLEMENTED, "only numbers and strings can be restored");
    tfc_region_free(&r.scratch);
    return code == TF_OK
               ? TF_OK
               : tfc_add_context(status, "tensor '%.*s' of checkpoint %s", TFC_BYTES_ARGS(name), checkpoint->path);
}

void tfc_checkpoint_end_reads(void *reads) {
    tfc_checkpoint_reads *ended = reads;
    tfc_map_free(&ended->by_checksum);
    tfc_region_free(&ended->region);
    tfc_region_free(&ended->shard_region);
}
