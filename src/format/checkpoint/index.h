/* The inside of an open checkpoint, which the two formats fill in. */
#pragma once

#include "format/checkpoint/slice.h"
#include "format/checkpoint/table.h"

/* A slice that is stored in one place. Most tensors are a single piece. */
typedef struct tfc_saved_piece {
    struct tfc_saved_piece *next;
    tfc_slice slice;
    tfc_bytes row; /* The value in the table. */
} tfc_saved_piece;

struct tfc_checkpoint {
    const tfc_files *files;
    const char *path;
    int shard_count; /* Of a bundle. */
    TFC_VECTOR(tfc_saved_tensor *) tensors;
    tfc_map by_name;
    /* Makes a tensor of the piece's shape. `scratch` is emptied afterwards. */
    TF_Code (*read_piece)(tfc_checkpoint_reads *reads, TF_DataType dtype, const tfc_saved_piece *piece,
                          tfc_region *scratch, tfc_tensor **out, TF_Status *status);
};

/* What an index says of a tensor. */
typedef struct tfc_index_entry {
    tfc_bytes name;
    Tfc__DataType dtype;
    const Tfc__TensorShapeProto *shape;
    size_t slice_count;
    Tfc__TensorSliceProto *const *slices; /* Each has a row in the table. */
    tfc_bytes row;                        /* Stands for the whole tensor if there are no slices. */
} tfc_index_entry;

/* Adds a tensor, or more slices of one. */
TFC_NODISCARD TF_Code tfc_checkpoint_add(tfc_checkpoint *checkpoint, const tfc_index_entry *entry,
                                         const tfc_table *table, tfc_region *region, TF_Status *status);
/* Reads a table file into `region`, and gives the value of its empty key, which describes the rest. */
TFC_NODISCARD TF_Code tfc_read_table(const tfc_files *files, const char *path, tfc_region *region,
                                     const tfc_table **table, tfc_bytes *header, TF_Status *status);
/* For `return`: turns a failure to parse part of a file into TF_DATA_LOSS that names it. */
TF_Code tfc_blame_file(const char *path, TF_Status *status);

TFC_NODISCARD TF_Code tfc_open_bundle(tfc_checkpoint *checkpoint, tfc_region *region, TF_Status *status);
TFC_NODISCARD TF_Code tfc_open_legacy_checkpoint(tfc_checkpoint *checkpoint, tfc_region *region, TF_Status *status);

/* NULL means no memory. */
char *tfc_bundle_shard_path(tfc_region *region, const char *prefix, int shard, int shard_count);
/* Reads a bundle's table, and checks its header. */
TFC_NODISCARD TF_Code tfc_read_bundle_index(const tfc_files *files, const char *prefix, tfc_region *region,
                                            const tfc_table **table, int *shard_count, TF_Status *status);
/* The checksum of a string tensor covers each length in this form, though the file has it as a varint. */
uint32_t tfc_crc32c_of_length(uint32_t crc, uint64_t length);

/* Packs a message into the encoder's region and adds it to a table. */
TFC_NODISCARD TF_Code tfc_table_add_message(tfc_table *table, tfc_encoder *e, tfc_bytes key, const void *message);
