/* DecodeCompressed, on zlib. */
#define ZLIB_CONST
#include <limits.h>
#include <zlib.h>

#include "base/os/dynamic_library.h"
#include "compute/strings.h"

enum { CHUNK_SIZE = 4096, GZIP_WRAPPER = 16 };

#define FUNCTIONS(F) F(inflateInit2_) F(inflateReset) F(inflate)

static struct { FUNCTIONS(TFC_FUNCTION_MEMBER) } lib;
static tfc_dynamic_library library = {"libz.so.1", "zlib1g", (const char *const[]){FUNCTIONS(TFC_FUNCTION_NAME) NULL},
                                      &lib};

static void *allocate(void *region, unsigned count, unsigned size) {
    return tfc_region_buffer(region, count, size);
}

static void leave_to_region(void *region, void *memory) {
    (void)region;
    (void)memory;
}

typedef struct inflater {
    z_stream stream;
    bool is_gzip;
} inflater;

/* As in TensorFlow, gzip streams may follow one another, whatever follows a zlib stream is ignored, and a stream that
 * ends early gives what it has. */
static TF_Code inflate_string(const tfc_call *k, void *context, tfc_bytes in, tfc_text *out) {
    inflater *self = context;
    z_stream *stream = &self->stream;
    if (in.size > UINT_MAX)
        return tfc_invalid(k, "a compressed string of %zu bytes is too long", in.size);
    stream->next_in = (const Bytef *)in.data;
    stream->avail_in = (unsigned)in.size;
    lib.inflateReset(stream);
    int result = Z_OK;
    while (!out->failed && result == Z_OK) {
        Bytef chunk[CHUNK_SIZE];
        stream->next_out = chunk;
        stream->avail_out = sizeof chunk;
        result = lib.inflate(stream, Z_NO_FLUSH);
        tfc_text_append(out, chunk, sizeof chunk - stream->avail_out);
        stream->next_out = NULL;
        if (result == Z_STREAM_END && self->is_gzip)
            result = lib.inflateReset(stream);
    }
    if (result == Z_MEM_ERROR || out->failed)
        return tfc_out_of_memory(k->status);
    if (result != Z_STREAM_END && result != Z_BUF_ERROR)
        return tfc_fail(k->status, TF_DATA_LOSS, "the compressed data is damaged: %s",
                        stream->msg ? stream->msg : "it needs a dictionary");
    return TF_OK;
}

static TF_Code compressed_run(const tfc_call *k) {
    tfc_bytes type = tfc_attr_string(k->attrs, "compression_type");
    bool is_gzip = tfc_attr_is(k->attrs, "compression_type", "GZIP");
    if (type.size == 0)
        return tfc_copy_elements(TF_STRING, k->out[0]->data, k->in[0]->data, k->in[0]->count, k->status);
    if (!is_gzip && !tfc_attr_is(k->attrs, "compression_type", "ZLIB"))
        return tfc_invalid(k, "compression_type must be '', 'ZLIB' or 'GZIP', not '%.*s'", TFC_BYTES_ARGS(type));
    TFC_TRY(tfc_dynamic_library_load(&library, k->status));
    inflater self = {{.zalloc = allocate, .zfree = leave_to_region, .opaque = k->scratch}, is_gzip};
    if (lib.inflateInit2_(&self.stream, MAX_WBITS + (is_gzip ? GZIP_WRAPPER : 0), ZLIB_VERSION, sizeof(z_stream)) !=
        Z_OK)
        return tfc_out_of_memory(k->status);
    return tfc_map_strings(k, inflate_string, &self);
}

const tfc_op tfc_op_DecodeCompressed = {.flags = TFC_OP_PURE, .shape = tfc_unchanged_shape, .run = compressed_run};
