/* The first checkpoint format. Each file is a table whose header lists slices and whose rows hold them as TensorProtos,
 * without type or shape. */
#include "format/checkpoint/index.h"

static TF_Code read_piece(tfc_checkpoint_reads *reads, TF_DataType dtype, const tfc_saved_piece *piece,
                          tfc_region *scratch, tfc_tensor **out, TF_Status *status) {
    Tfc__SavedTensorSlices *row;
    if (tfc_unpack(&tfc__saved_tensor_slices__descriptor, piece->row, scratch, &row, status) != TF_OK)
        return tfc_blame_file(reads->checkpoint->path, status);
    if (!row->data || !row->data->data)
        return tfc_fail(status, TF_DATA_LOSS, "a slice has no values");
    tfc_encoder e = {.status = status};
    tfc_decoder d = {.status = status};
    row->data->data->dtype = (Tfc__DataType)dtype;
    row->data->data->tensor_shape = tfc_shape_to_proto(&e, piece->slice.shape);
    TF_Code code = e.code == TF_OK ? tfc_tensor_from_proto(&d, row->data->data, out) : e.code;
    if (code == TF_OK && (code = tfc_tensor_unshare(out, status)) != TF_OK) /* Zeros may be read-only pages. */
        tfc_tensor_release(*out);
    tfc_region_free(&e.region);
    tfc_region_free(&d.scratch);
    return code;
}

static TF_Code add_file(tfc_checkpoint *checkpoint, const char *path, tfc_region *region, TF_Status *status) {
    const tfc_table *table;
    tfc_bytes bytes;
    TFC_TRY(tfc_read_table(checkpoint->files, path, region, &table, &bytes, status));
    const Tfc__SavedTensorSlices *header;
    if (tfc_unpack(&tfc__saved_tensor_slices__descriptor, bytes, region, &header, status) != TF_OK)
        return tfc_blame_file(path, status);
    for (size_t i = 0; header->meta && i < header->meta->n_tensor; i++) {
        const Tfc__SavedSliceMeta *meta = header->meta->tensor[i];
        tfc_index_entry entry = {tfc_bytes_of(meta->name), meta->type, meta->shape, meta->n_slice, meta->slice};
        if (tfc_checkpoint_add(checkpoint, &entry, table, region, status) != TF_OK)
            return tfc_blame_file(path, status);
    }
    return TF_OK;
}

TF_Code tfc_open_legacy_checkpoint(tfc_checkpoint *checkpoint, tfc_region *region, TF_Status *status) {
    checkpoint->read_piece = read_piece;
    if (tfc_path_kind_of(checkpoint->files, checkpoint->path) == TFC_PATH_FILE)
        return add_file(checkpoint, checkpoint->path, region, status);
    tfc_paths paths = {0};
    if (strpbrk(checkpoint->path, "*?["))
        TFC_TRY(tfc_match_paths(checkpoint->files, (tfc_paths){&checkpoint->path, 1}, region, &paths, status));
    if (paths.count == 0)
        return tfc_fail(status, TF_NOT_FOUND, "there is no checkpoint at %s: %s.index does not exist", checkpoint->path,
                        checkpoint->path);
    for (size_t i = 0; i < paths.count; i++)
        TFC_TRY(add_file(checkpoint, paths.items[i], region, status));
    return TF_OK;
}

/* Adds the row of one slice, and describes it for the header, where a tensor may be listed more than once. */
static TF_Code add_slice(tfc_encoder *e, tfc_table *table, const tfc_tensor_to_save *item, Tfc__SavedSliceMeta **out) {
    tfc_slice slice;
    if (item->slice)
        slice = *item->slice;
    else
        TFC_TRY(tfc_slice_from_proto(NULL, item->tensor->shape, &e->region, &slice, e->status));
    Tfc__SavedSlice data = TFC__SAVED_SLICE__INIT;
    data.name = tfc_region_copy(&e->region, item->name.data, item->name.size);
    data.slice = tfc_slice_to_proto(e, &slice);
    data.data = tfc_tensor_to_proto(e, item->tensor, TFC_FORM_LISTED);
    Tfc__SavedSliceMeta *meta = *out = tfc_encoder_message(e, &tfc__saved_slice_meta__descriptor);
    if (!data.name || !meta || !(meta->slice = tfc_encoder_list(e, 1, &meta->n_slice)))
        return tfc_out_of_memory(e->status);
    meta->name = data.name;
    meta->type = (Tfc__DataType)item->tensor->dtype;
    meta->shape = tfc_shape_to_proto(e, slice.whole);
    meta->slice[0] = data.slice;
    Tfc__SavedTensorSlices row = TFC__SAVED_TENSOR_SLICES__INIT;
    row.data = &data;
    return tfc_table_add_message(table, e, tfc_slice_key(&e->region, item->name, &slice), &row);
}

static TF_Code encode(tfc_encoder *e, tfc_table *table, size_t count, const tfc_tensor_to_save *tensors,
                      tfc_text *file) {
    Tfc__VersionDef version = TFC__VERSION_DEF__INIT;
    version.producer = 1;
    Tfc__SavedTensorSliceMeta meta = TFC__SAVED_TENSOR_SLICE_META__INIT;
    meta.versions = &version;
    meta.tensor = tfc_encoder_list(e, count, &meta.n_tensor);
    for (size_t i = 0; i < meta.n_tensor; i++)
        TFC_TRY(add_slice(e, table, &tensors[i], &meta.tensor[i]));
    Tfc__SavedTensorSlices header = TFC__SAVED_TENSOR_SLICES__INIT;
    header.meta = &meta;
    TFC_TRY(tfc_table_add_message(table, e, tfc_bytes_of(""), &header));
    return tfc_table_encode(table, file, e->status);
}

TF_Code tfc_save_legacy_checkpoint(const tfc_files *files, const char *path, size_t count,
                                   const tfc_tensor_to_save *tensors, TF_Status *status) {
    tfc_encoder e = {.status = status};
    tfc_table table = {0};
    tfc_text file = {0};
    TF_Code code = encode(&e, &table, count, tensors, &file);
    if (code == TF_OK)
        code = tfc_replace_file(files, path, tfc_text_bytes(&file), status);
    tfc_text_free(&file);
    tfc_vector_free(&table);
    tfc_region_free(&e.region);
    return code;
}
