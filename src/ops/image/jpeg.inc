/* JPEG through libjpeg-turbo, which reports errors by a long jump. The file that includes this defines ABI, the
 * version whose structs the headers should lay out; SONAME; and CODEC, the name of the tfc_jpeg_codec to define. */
#include <setjmp.h>
#include <stdio.h>

#ifndef TFC_LINKED /* A linked library has the layout of its own headers. */
#include <jconfig.h>
#define JCONFIG_INCLUDED
#undef JPEG_LIB_VERSION
#define JPEG_LIB_VERSION ABI
#endif
#include <jpeglib.h>

#include <jerror.h>

#include "ops/image/jpeg.h"

// clang-format off
#define FUNCTIONS(F) \
    F(jpeg_std_error) F(jpeg_destroy) F(jpeg_CreateDecompress) F(jpeg_mem_src) F(jpeg_read_header) \
    F(jpeg_calc_output_dimensions) F(jpeg_start_decompress) F(jpeg_read_scanlines) F(jpeg_CreateCompress) \
    F(jpeg_set_defaults) F(jpeg_set_quality) F(jpeg_simple_progression) F(jpeg_start_compress) F(jpeg_write_m_header) \
    F(jpeg_write_m_byte) F(jpeg_write_scanlines) F(jpeg_finish_compress) \
    F(jpeg_crop_scanline) F(jpeg_skip_scanlines) F(jpeg_has_multiple_scans)
// clang-format on

TFC_OPTIONAL_LIBRARY(FUNCTIONS, .sonames = SONAME, .package = "libjpeg62-turbo or libjpeg-turbo8");

typedef struct codec {
    union {
        struct jpeg_common_struct common;
        struct jpeg_decompress_struct reader;
        struct jpeg_compress_struct writer;
    };
    struct jpeg_error_mgr errors;
    jmp_buf escape;
    TF_Status *status;
    bool tolerates_truncation;
} codec;

static void fail(j_common_ptr common) {
    codec *c = (codec *)common;
    char message[JMSG_LENGTH_MAX];
    c->errors.format_message(common, message);
    tfc_status_set(c->status, c->errors.msg_code == JERR_OUT_OF_MEMORY ? TF_RESOURCE_EXHAUSTED : TF_INVALID_ARGUMENT,
                   "JPEG: %s", message);
    longjmp(c->escape, 1); // NOLINT(cert-err52-cpp)
}

/* The library only warns of a file that ends early, and makes up the rest. */
static void warn(j_common_ptr common, int level) {
    codec *c = (codec *)common;
    if (level < 0 && c->errors.msg_code == JWRN_JPEG_EOF && !c->tolerates_truncation)
        fail(common);
}

/* Calls `work`, which creates the reader or the writer, and frees that however the call ends. */
static TF_Code guard(codec *c, TF_Code (*work)(codec *c, void *context), void *context) {
    c->common.err = lib.jpeg_std_error(&c->errors);
    c->errors.error_exit = fail;
    c->errors.emit_message = warn;
    if (setjmp(c->escape)) {
        lib.jpeg_destroy(&c->common);
        return c->status->code;
    }
    TF_Code code = work(c, context);
    lib.jpeg_destroy(&c->common);
    return code;
}

/* ---- Reading ---- */

typedef struct reading {
    tfc_decoding *d;
    size_t rows_done;
} reading;

static void read_header(codec *c, tfc_bytes file) {
    lib.jpeg_CreateDecompress(&c->reader, JPEG_LIB_VERSION, sizeof c->reader);
    lib.jpeg_mem_src(&c->reader, (const unsigned char *)file.data, file.size);
    lib.jpeg_read_header(&c->reader, TRUE);
}

static TF_Code choose_output(struct jpeg_decompress_struct *reader, const tfc_decoding *d) {
    if (d->channels == 4)
        return tfc_invalid(d, "channels must be 0, 1 or 3 for a JPEG file");
    bool is_inked = reader->jpeg_color_space == JCS_CMYK || reader->jpeg_color_space == JCS_YCCK;
    bool is_grey = d->channels ? d->channels == 1 : reader->num_components == 1;
    reader->out_color_space = is_grey ? JCS_GRAYSCALE : is_inked ? JCS_CMYK : JCS_RGB;
    reader->dct_method = tfc_attr_is(d->attrs, "dct_method", "INTEGER_ACCURATE") ? JDCT_ISLOW : JDCT_IFAST;
    if (!tfc_attr_find(d->attrs, "ratio"))
        return TF_OK;
    int64_t ratio = tfc_attr_int(d->attrs, "ratio");
    if (ratio != 1 && ratio != 2 && ratio != 4 && ratio != 8)
        return tfc_invalid(d, "ratio must be 1, 2, 4 or 8");
    if (reader->dct_method == JDCT_IFAST && !tfc_attr_is(d->attrs, "dct_method", "") &&
        !tfc_attr_is(d->attrs, "dct_method", "INTEGER_FAST"))
        return tfc_invalid(d, "dct_method must be empty, INTEGER_FAST or INTEGER_ACCURATE");
    reader->scale_denom = (unsigned)ratio;
    reader->do_fancy_upsampling = tfc_attr_bool(d->attrs, "fancy_upscaling");
    return TF_OK;
}

/* Adobe's files store each ink inverted. */
static void inks_to_rgb(const uint8_t *cmyk, bool is_inverted, uint8_t *rgb, size_t width) {
    unsigned flip = is_inverted ? 0 : UINT8_MAX;
    for (size_t x = 0; x < width; x++)
        for (size_t i = 0; i < 3; i++)
            rgb[3 * x + i] = (uint8_t)((cmyk[4 * x + i] ^ flip) * (cmyk[4 * x + 3] ^ flip) / UINT8_MAX);
}

/* Moves to the top of the window. Rows then start at the block that holds its left edge, *margin pixels before it. */
static void seek_window(struct jpeg_decompress_struct *reader, const int32_t *window, size_t *margin) {
    JDIMENSION left = (JDIMENSION)window[1], width = (JDIMENSION)window[3];
    lib.jpeg_crop_scanline(reader, &left, &width);
    lib.jpeg_skip_scanlines(reader, (JDIMENSION)window[0]);
    *margin = (size_t)window[1] - left;
}

/* For a file of several scans the library keeps 16 bits for each sample of the whole image, however little of it is
 * wanted. This holds that to the limits on our own pixels. */
static TF_Code check_coefficients(struct jpeg_decompress_struct *reader, TF_Status *status) {
    if (!lib.jpeg_has_multiple_scans(reader))
        return TF_OK;
    tfc_decoding whole = {.status = status};
    TF_Code code =
        tfc_new_pixels(&whole, TF_UINT16, 1, reader->image_height, reader->image_width, (size_t)reader->num_components);
    tfc_tensor_release(whole.pixels);
    return code;
}

static TF_Code read_image(codec *c, void *context) {
    reading *r = context;
    struct jpeg_decompress_struct *reader = &c->reader;
    read_header(c, r->d->file);
    TFC_TRY(choose_output(reader, r->d));
    TFC_TRY(check_coefficients(reader, c->status));
    lib.jpeg_calc_output_dimensions(reader);
    const int32_t *window = r->d->window;
    int64_t height = reader->output_height, width = reader->output_width;
    if (window && (window[0] > height - window[2] || window[1] > width - window[3]))
        return tfc_invalid(r->d, "crop_window reaches outside the image of %s pixels",
                           TFC_SHAPE_TEXT(TFC_SHAPE(height, width)));
    size_t components = (size_t)reader->output_components, margin = 0;
    TFC_TRY(tfc_new_pixels(r->d, TF_UINT8, 1, window ? window[2] : height, window ? window[3] : width,
                           TFC_MIN(components, 3)));
    tfc_images image = tfc_images_of(r->d->pixels);
    JSAMPARRAY line =
        reader->mem->alloc_sarray(&c->common, JPOOL_IMAGE, (JDIMENSION)components * reader->output_width, 1);
    lib.jpeg_start_decompress(reader);
    if (window)
        seek_window(reader, window, &margin);
    for (; r->rows_done < image.height; r->rows_done++) {
        uint8_t *row = tfc_pixel_at(&image, r->rows_done, 0);
        lib.jpeg_read_scanlines(reader, line, 1);
        if (reader->out_color_space == JCS_CMYK)
            inks_to_rgb(*line + margin * components, reader->saw_Adobe_marker, row, image.width);
        else
            memcpy(row, *line + margin * components, image.width * components);
    }
    return TF_OK;
}

static TF_Code decode_file(tfc_decoding *d) {
    codec c = {.status = d->status, .tolerates_truncation = tfc_attr_bool(d->attrs, "try_recover_truncated")};
    reading r = {d, 0};
    TF_Code code = guard(&c, read_image, &r);
    if (code != TF_INVALID_ARGUMENT || !d->pixels || !tfc_attr_find(d->attrs, "acceptable_fraction"))
        return code;
    tfc_images image = tfc_images_of(d->pixels);
    if ((float)r.rows_done / (float)image.height < tfc_attr_float(d->attrs, "acceptable_fraction"))
        return code;
    memset(tfc_pixel_at(&image, r.rows_done, 0), 0, (image.height - r.rows_done) * image.width * image.channels);
    tfc_status_clear(d->status);
    return TF_OK;
}

typedef struct measuring {
    tfc_bytes file;
    int64_t *dims;
} measuring;

static TF_Code measure(codec *c, void *context) {
    const measuring *m = context;
    read_header(c, m->file);
    m->dims[0] = c->reader.image_height;
    m->dims[1] = c->reader.image_width;
    m->dims[2] = c->reader.num_components;
    return TF_OK;
}

static TF_Code measure_file(tfc_bytes file, int64_t dims[3], TF_Status *status) {
    return guard(&(codec){.status = status}, measure, &(measuring){file, dims});
}

/* ---- Writing ---- */

typedef struct writing {
    struct jpeg_destination_mgr destination;
    const tfc_images *image;
    int quality;
    tfc_attrs attrs;
    tfc_text *file;
    JOCTET buffer[4096];
} writing;

static void reset_buffer(j_compress_ptr writer) {
    writing *w = (writing *)writer->dest;
    w->destination.next_output_byte = w->buffer;
    w->destination.free_in_buffer = sizeof w->buffer;
}

static boolean flush_full_buffer(j_compress_ptr writer) {
    writing *w = (writing *)writer->dest;
    tfc_text_append(w->file, w->buffer, sizeof w->buffer);
    reset_buffer(writer);
    return TRUE;
}

static void flush_rest(j_compress_ptr writer) {
    writing *w = (writing *)writer->dest;
    tfc_text_append(w->file, w->buffer, sizeof w->buffer - w->destination.free_in_buffer);
}

static void set_options(struct jpeg_compress_struct *writer, tfc_attrs attrs) {
    enum { PER_INCH = 1, PER_CENTIMETRE = 2, DEFAULT_DENSITY = 300 };
    writer->density_unit = tfc_attr_is(attrs, "density_unit", "cm") ? PER_CENTIMETRE : PER_INCH;
    writer->X_density = writer->Y_density = DEFAULT_DENSITY;
    if (!tfc_attr_find(attrs, "x_density"))
        return;
    writer->X_density = (UINT16)tfc_attr_int(attrs, "x_density");
    writer->Y_density = (UINT16)tfc_attr_int(attrs, "y_density");
    writer->optimize_coding = tfc_attr_bool(attrs, "optimize_size");
    if (tfc_attr_bool(attrs, "progressive"))
        lib.jpeg_simple_progression(writer);
    if (!tfc_attr_bool(attrs, "chroma_downsampling"))
        writer->comp_info[0].h_samp_factor = writer->comp_info[0].v_samp_factor = 1;
}

static void write_xmp(struct jpeg_compress_struct *writer, tfc_bytes xmp) {
    static const char label[] = "http://ns.adobe.com/xap/1.0/";
    size_t size = sizeof label + xmp.size;
    lib.jpeg_write_m_header(writer, JPEG_APP0 + 1, (unsigned)TFC_MIN(size, UINT16_MAX)); /* It refuses that many. */
    for (size_t i = 0; i < size; i++)
        lib.jpeg_write_m_byte(writer, (uint8_t)(i < sizeof label ? label[i] : xmp.data[i - sizeof label]));
}

static TF_Code write_image(codec *c, void *context) {
    writing *w = context;
    struct jpeg_compress_struct *writer = &c->writer;
    lib.jpeg_CreateCompress(writer, JPEG_LIB_VERSION, sizeof *writer);
    writer->dest = &w->destination;
    writer->image_height = (JDIMENSION)TFC_MIN(w->image->height, JPEG_MAX_DIMENSION + 1);
    writer->image_width = (JDIMENSION)TFC_MIN(w->image->width, JPEG_MAX_DIMENSION + 1);
    writer->input_components = (int)w->image->channels;
    writer->in_color_space = w->image->channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
    lib.jpeg_set_defaults(writer);
    lib.jpeg_set_quality(writer, w->quality, TRUE);
    set_options(writer, w->attrs);
    lib.jpeg_start_compress(writer, TRUE);
    tfc_bytes xmp = tfc_attr_string(w->attrs, "xmp_metadata");
    if (xmp.size > 0)
        write_xmp(writer, xmp);
    for (size_t y = 0; y < w->image->height; y++)
        lib.jpeg_write_scanlines(writer, &(JSAMPROW){tfc_pixel_at(w->image, y, 0)}, 1);
    lib.jpeg_finish_compress(writer);
    return TF_OK;
}

static TF_Code encode_file(const tfc_images *image, int quality, tfc_attrs attrs, tfc_text *file, TF_Status *status) {
    writing w = {
        {.init_destination = reset_buffer, .empty_output_buffer = flush_full_buffer, .term_destination = flush_rest},
        image,
        quality,
        attrs,
        file};
    return guard(&(codec){.status = status}, write_image, &w);
}

const tfc_jpeg_codec CODEC = {&library, decode_file, measure_file, encode_file};
