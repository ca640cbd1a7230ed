/* A file is read a block at a time, and the block is copied or inflated into the buffer. */
#include "ops/data/file_stream.h"

enum { BLOCK_SIZE = 1 << 15 };

TF_Code tfc_stream_open(const tfc_call *k, tfc_bytes name, tfc_compression compression, tfc_file_stream *stream) {
    const char *path;
    TFC_TRY(tfc_path_from_bytes(&stream->region, name, &path, k->status));
    TFC_TRY(tfc_file_open(k->runtime->files, path, &stream->region, &stream->file, k->status));
    if (!(stream->block = tfc_region_buffer(&stream->region, BLOCK_SIZE, 1)))
        return tfc_out_of_memory(k->status);
    stream->unread = (tfc_bytes){stream->block, 0};
    if (compression == TFC_UNCOMPRESSED)
        return TF_OK;
    return tfc_inflater_new(compression == TFC_GZIP, &stream->region, &stream->inflater, k->status);
}

void tfc_stream_close(tfc_file_stream *stream) {
    tfc_region_free(&stream->region);
    tfc_text_free(&stream->buffer);
    *stream = (tfc_file_stream){0};
}

/* Takes one step towards a fuller buffer. */
static TF_Code advance(const tfc_call *k, tfc_file_stream *stream, bool *has_ended) {
    TFC_TRY(tfc_check_interruption(k->interruption, k->status));
    if (stream->unread.size == 0) {
        size_t size = (size_t)TFC_MIN(stream->file->size - stream->offset, BLOCK_SIZE);
        TFC_TRY(tfc_file_read(stream->file, stream->offset, size, stream->block, k->status));
        stream->offset += size;
        stream->unread = (tfc_bytes){stream->block, size};
    }
    size_t offered = stream->unread.size, held = stream->buffer.size;
    if (stream->inflater) {
        TFC_TRY(tfc_inflate(stream->inflater, &stream->unread, &stream->buffer, k->status));
    } else {
        tfc_text_append(&stream->buffer, stream->unread.data, offered);
        stream->unread.size = 0;
    }
    if (stream->buffer.failed)
        return tfc_out_of_memory(k->status);
    *has_ended = offered == 0 && stream->buffer.size == held;
    return *has_ended && stream->inflater ? tfc_inflater_check_end(stream->inflater, k->status) : TF_OK;
}

TF_Code tfc_stream_peek(const tfc_call *k, tfc_file_stream *stream, uint64_t size, tfc_bytes *out) {
    tfc_text *buffer = &stream->buffer;
    size_t held = buffer->size - stream->used;
    if (stream->used > held) {
        tfc_copy(buffer->data, buffer->data + stream->used, held);
        buffer->size = held;
        stream->used = 0;
    }
    for (bool has_ended = false; !has_ended && buffer->size - stream->used < size;)
        TFC_TRY(advance(k, stream, &has_ended));
    *out = (tfc_bytes){tfc_text_bytes(buffer).data + stream->used, buffer->size - stream->used};
    return TF_OK;
}

TF_Code tfc_stream_skip(const tfc_call *k, tfc_file_stream *stream, uint64_t *size) {
    while (*size > 0) {
        tfc_bytes next;
        TFC_TRY(tfc_stream_peek(k, stream, 1, &next));
        if (next.size == 0)
            break;
        size_t step = (size_t)TFC_MIN(*size, next.size);
        tfc_stream_consume(stream, step);
        *size -= step;
    }
    return TF_OK;
}
