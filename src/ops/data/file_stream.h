/* Reading a file from start to end, compressed or not, with memory only for what has been asked for. */
#pragma once

#include "compute/inflate.h"
#include "format/file.h"
#include "op/op.h"

typedef enum tfc_compression { TFC_UNCOMPRESSED, TFC_ZLIB, TFC_GZIP } tfc_compression;

/* It starts zeroed, and must not move while it is open. */
typedef struct tfc_file_stream {
    tfc_region region;
    const tfc_file *file; /* NULL while it is closed. */
    uint64_t offset;      /* Of what the file gives next. */
    char *block;
    tfc_bytes unread; /* In the block. */
    tfc_inflater *inflater;
    tfc_text buffer; /* The first `used` bytes have been consumed. */
    size_t used;
} tfc_file_stream;

/* Close it even after a failure. */
TFC_NODISCARD TF_Code tfc_stream_open(const tfc_call *k, tfc_bytes name, tfc_compression compression,
                                      tfc_file_stream *stream);
void tfc_stream_close(tfc_file_stream *stream);

/* The bytes that come next, until the next call: at least `size` of them, unless the file ends before that. */
TFC_NODISCARD TF_Code tfc_stream_peek(const tfc_call *k, tfc_file_stream *stream, uint64_t size, tfc_bytes *out);
/* Moves past bytes that have been peeked at. */
static inline void tfc_stream_consume(tfc_file_stream *stream, size_t size) {
    stream->used += size;
}
/* Moves past up to *size bytes, and counts it down. */
TFC_NODISCARD TF_Code tfc_stream_skip(const tfc_call *k, tfc_file_stream *stream, uint64_t *size);
