/* The checkpoint target. Its mutations keep a table's checksums right, or nothing behind them would be reached. */
#include "format/checkpoint/checkpoint.h"

#include "dice.h"
#include "folder.h"
#include "format/checkpoint/crc32c.h"
#include "format/checkpoint/table.h"
#include "format/proto/wire.h"
#include "wire_mutate.h"

static file_names checkpoint_files = {"bundle.index", "legacy", "bundle.data-00000-of-00002",
                                      "bundle.data-00001-of-00002"};
enum { LAST_TABLE = 2, MOST_TENSORS = 32 };

static void read_tensor(tfc_checkpoint_reads *reads, tfc_bytes name, const tfc_slice *slice, TF_Status *status) {
    tfc_tensor *tensor;
    if (tfc_checkpoint_read(reads, name, slice, &tensor, status) == TF_OK)
        tfc_tensor_release(tensor);
}

/* Reads all of a tensor, and then all but its first row. */
static void read_both_ways(tfc_checkpoint_reads *reads, const tfc_saved_tensor *saved, tfc_region *region,
                           TF_Status *status) {
    read_tensor(reads, saved->name, NULL, status);
    tfc_text notation = {0};
    for (int i = 0; i < saved->shape.rank; i++)
        tfc_text_printf(&notation, "%lld ", (long long)saved->shape.dims[i]);
    for (int i = 0; i < saved->shape.rank; i++)
        tfc_text_printf(&notation, i ? ":-" : "1,%lld", (long long)saved->shape.dims[0] - 1);
    tfc_slice slice;
    if (tfc_parse_slice(tfc_text_bytes(&notation), region, &slice, status) == TF_OK)
        read_tensor(reads, saved->name, &slice, status);
    tfc_text_free(&notation);
}

static void read_checkpoint(const tfc_files *files, const char *path) {
    TF_Status *status = TF_NewStatus();
    tfc_region region = {0};
    tfc_checkpoint_reads reads = {0};
    if (tfc_checkpoint_open(files, path, &region, &reads.checkpoint, status) == TF_OK)
        for (size_t i = 0; i < tfc_checkpoint_count(reads.checkpoint) && i < MOST_TENSORS; i++)
            read_both_ways(&reads, tfc_checkpoint_at(reads.checkpoint, i), &region, status);
    tfc_checkpoint_end_reads(&reads);
    tfc_region_free(&region);
    TF_DeleteStatus(status);
}

static void run(tfc_bytes input) {
    tfc_model_file contents[MOST_FILES];
    const tfc_files files = {true, contents, (size_t)unpack_folder(input, checkpoint_files, contents)};
    read_checkpoint(&files, "bundle");
    read_checkpoint(&files, "legacy");
}

static void seed(input_sink sink) {
    offer_folder("tests/data/checkpoints", checkpoint_files, sink);
}

/* Changes one row's key or value. False if the table does not decode, before or after. */
static bool mutate_row(dice *d, tfc_bytes file, tfc_text *out) {
    TF_Status *status = TF_NewStatus();
    tfc_region region = {0};
    tfc_table table = {0};
    tfc_text changed = {0};
    bool is_done = tfc_table_decode(file, &region, &table, status) == TF_OK && table.count > 0;
    if (is_done) {
        tfc_table_row *row = &table.items[roll(d, table.count)];
        const bool is_key = one_in(d, 8);
        (is_key ? mutate_plain : mutate_message)(d, is_key ? row->key : row->value, &changed);
        *(is_key ? &row->key : &row->value) = tfc_text_bytes(&changed);
        is_done = tfc_table_encode(&table, out, status) == TF_OK;
    }
    tfc_text_free(&changed);
    tfc_vector_free(&table);
    tfc_region_free(&region);
    TF_DeleteStatus(status);
    return is_done;
}

/* Changes bytes of the first block, which ends where its checksum is found. Its last byte says if it is compressed. */
static void mutate_block(dice *d, uint8_t *file, size_t size) {
    uint32_t crc = 0;
    for (size_t end = 1; end + sizeof crc <= size; end++) {
        crc = tfc_crc32c(crc, &file[end - 1], 1);
        if (memcmp(&file[end], &(uint32_t){tfc_crc32c_mask(crc)}, sizeof crc) != 0)
            continue;
        d->mutate_bytes(file, end, end);
        if (one_in(d, 4))
            file[end - 1] = 1;
        memcpy(&file[end], &(uint32_t){tfc_crc32c_mask(tfc_crc32c(0, file, end))}, sizeof crc);
        return;
    }
}

static void mutate_table(dice *d, tfc_bytes file, tfc_text *out) {
    if (!one_in(d, 4) && mutate_row(d, file, out))
        return;
    out->size = 0;
    tfc_text_append(out, file.data, file.size);
    mutate_block(d, (uint8_t *)out->data, out->size);
}

static size_t mutate(dice *d, uint8_t *data, size_t size, size_t capacity) {
    if (one_in(d, 5))
        return mutate_wire(d, data, size, capacity);
    const size_t chosen = 1 + roll(d, LAST_TABLE);
    tfc_bytes rest = {(const char *)data, size};
    tfc_text folder = {0};
    for (tfc_wire_field file; tfc_wire_next(&rest, &file) && file.type == TFC_WIRE_BYTES;) {
        tfc_text table = {0};
        if (file.number == chosen)
            mutate_table(d, file.payload, &table);
        tfc_wire_put_bytes(&folder, file.number, file.number == chosen ? tfc_text_bytes(&table) : file.payload);
        tfc_text_free(&table);
    }
    return keep_if_fits(&folder, data, size, capacity);
}

const fuzz_target checkpoint_target = {"checkpoint", run, seed, mutate};
