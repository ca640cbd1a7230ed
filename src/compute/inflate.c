/* Inflating, on zlib. */
#include "compute/inflate.h"

#include "base/os/dynamic_library.h"

#ifdef TFC_WITHOUT_ZLIB

#pragma GCC diagnostic ignored "-Wunused-parameter"

TF_Code tfc_inflater_new(bool is_gzip, tfc_region *region, tfc_inflater **out, TF_Status *status) {
    return tfc_built_without(status, "zlib");
}

void tfc_inflater_restart(tfc_inflater *inflater) {
}

TF_Code tfc_inflate(tfc_inflater *inflater, tfc_bytes *input, tfc_text *out, TF_Status *status) {
    return tfc_built_without(status, "zlib");
}

TF_Code tfc_inflater_check_end(const tfc_inflater *inflater, TF_Status *status) {
    return tfc_built_without(status, "zlib");
}

#else

#define ZLIB_CONST
#include <limits.h>
#include <zlib.h>

enum { CHUNK_SIZE = 4096, GZIP_WRAPPER = 16 };

#define FUNCTIONS(F) F(inflateInit2_) F(inflateReset) F(inflate)

TFC_OPTIONAL_LIBRARY(FUNCTIONS, .sonames = TFC_ZLIB_NAMES, .package = "zlib1g");

struct tfc_inflater {
    z_stream stream;
    bool is_gzip, has_started, is_inside_stream;
    Bytef chunk[CHUNK_SIZE];
};

static void *allocate(void *region, unsigned count, unsigned size) {
    return tfc_region_buffer(region, count, size);
}

static void leave_to_region(void *region, void *memory) {
    (void)region;
    (void)memory;
}

TF_Code tfc_inflater_new(bool is_gzip, tfc_region *region, tfc_inflater **out, TF_Status *status) {
    TFC_TRY(tfc_dynamic_library_load(&library, status));
    if (!(*out = tfc_region_new(region, tfc_inflater, 1)))
        return tfc_out_of_memory(status);
    (*out)->is_gzip = is_gzip;
    z_stream *stream = &(*out)->stream;
    *stream = (z_stream){.zalloc = allocate, .zfree = leave_to_region, .opaque = region};
    int result = lib.inflateInit2_(stream, MAX_WBITS + (is_gzip ? GZIP_WRAPPER : 0), ZLIB_VERSION, sizeof *stream);
    return result == Z_OK ? TF_OK : tfc_out_of_memory(status);
}

void tfc_inflater_restart(tfc_inflater *inflater) {
    inflater->has_started = inflater->is_inside_stream = false;
}

static TF_Code refuse(const char *reason, TF_Status *status) {
    return tfc_fail(status, TF_DATA_LOSS, "the compressed data is damaged: %s", reason);
}

TF_Code tfc_inflate(tfc_inflater *inflater, tfc_bytes *input, tfc_text *out, TF_Status *status) {
    z_stream *stream = &inflater->stream;
    if (!inflater->is_inside_stream) {
        if (inflater->has_started && !inflater->is_gzip)
            input->size = 0;
        if (input->size == 0)
            return TF_OK;
        lib.inflateReset(stream);
        inflater->has_started = true;
    }
    unsigned offered = input->size < UINT_MAX ? (unsigned)input->size : UINT_MAX;
    stream->next_in = (const Bytef *)input->data;
    stream->avail_in = offered;
    stream->next_out = inflater->chunk;
    stream->avail_out = CHUNK_SIZE;
    int result = lib.inflate(stream, Z_NO_FLUSH);
    inflater->is_inside_stream = result != Z_STREAM_END;
    *input = (tfc_bytes){(const char *)stream->next_in, input->size - (offered - stream->avail_in)};
    tfc_text_append(out, inflater->chunk, CHUNK_SIZE - stream->avail_out);
    if (result == Z_MEM_ERROR || out->failed)
        return tfc_out_of_memory(status);
    if (result != Z_OK && result != Z_STREAM_END && result != Z_BUF_ERROR)
        return refuse(stream->msg ? stream->msg : "it needs a dictionary", status);
    return TF_OK;
}

TF_Code tfc_inflater_check_end(const tfc_inflater *inflater, TF_Status *status) {
    return inflater->is_inside_stream ? refuse("it ends too soon", status) : TF_OK;
}

#endif
