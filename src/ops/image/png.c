/* PNG through libpng, which reports errors by a long jump. */
#include <png.h>
#include <setjmp.h>

#include "format/proto/wire.h"
#include "ops/image/codecs.h"

// clang-format off
#define FUNCTIONS(F) \
    F(png_create_read_struct) F(png_create_write_struct) F(png_create_info_struct) F(png_destroy_read_struct) \
    F(png_destroy_write_struct) F(png_get_error_ptr) F(png_set_read_fn) F(png_set_write_fn) F(png_read_info) \
    F(png_get_IHDR) F(png_get_valid) F(png_get_channels) F(png_get_rowbytes) F(png_set_palette_to_rgb) \
    F(png_set_expand_gray_1_2_4_to_8) F(png_set_tRNS_to_alpha) F(png_set_add_alpha) F(png_set_strip_alpha) \
    F(png_set_strip_16) F(png_set_swap) F(png_set_rgb_to_gray) F(png_set_gray_to_rgb) F(png_set_interlace_handling) \
    F(png_read_update_info) F(png_read_row) F(png_read_end) F(png_set_compression_level) F(png_set_IHDR) \
    F(png_write_info) F(png_write_row) F(png_write_end)
// clang-format on

TFC_OPTIONAL_LIBRARY(FUNCTIONS, .sonames = TFC_PNG_NAMES, .package = "libpng16-16");

typedef struct codec {
    TF_Status *status;
    png_structp png;
    png_infop info;
    jmp_buf escape;

    tfc_decoding *decoding;
    tfc_bytes unread;

    const tfc_images *image;
    int compression;
    tfc_text *file;
} codec;

static void fail(png_structp png, png_const_charp message) {
    codec *c = lib.png_get_error_ptr(png);
    tfc_status_set(c->status, TF_INVALID_ARGUMENT, "PNG: %s", message);
    longjmp(c->escape, 1);
}

static void ignore_warning(png_structp png, png_const_charp message) {
    (void)png;
    (void)message;
}

static TF_Code guard(codec *c, TF_Code (*work)(codec *c)) {
    if (setjmp(c->escape))
        return c->status->code;
    c->png = (c->decoding ? lib.png_create_read_struct : lib.png_create_write_struct)(PNG_LIBPNG_VER_STRING, c, fail,
                                                                                      ignore_warning);
    if (!c->png || !(c->info = lib.png_create_info_struct(c->png)))
        return tfc_out_of_memory(c->status);
    return work(c);
}

/* Files hold 16-bit samples with the high byte first. */
static void use_host_byte_order(png_structp png) {
    if (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__)
        lib.png_set_swap(png);
}

static void read_bytes(png_structp png, png_bytep to, size_t size) {
    codec *c = lib.png_get_error_ptr(png);
    tfc_bytes taken;
    if (tfc_wire_take(&c->unread, size, &taken))
        tfc_copy(to, taken.data, size);
    else
        fail(png, "the file is cut short");
}

/* Returns how many channels the rows will have. */
static size_t choose_channels(codec *c, int depth, int color_type) {
    bool has_transparent_color = lib.png_get_valid(c->png, c->info, PNG_INFO_tRNS) != 0;
    size_t channels = c->decoding->channels;
    if (channels == 0)
        channels =
            color_type == PNG_COLOR_TYPE_PALETTE ? 3U + has_transparent_color : lib.png_get_channels(c->png, c->info);
    if (color_type == PNG_COLOR_TYPE_PALETTE)
        lib.png_set_palette_to_rgb(c->png);
    else if (depth < 8)
        lib.png_set_expand_gray_1_2_4_to_8(c->png);

    if (channels % 2 != 0)
        lib.png_set_strip_alpha(c->png);
    else if (has_transparent_color)
        lib.png_set_tRNS_to_alpha(c->png);
    else if (!(color_type & PNG_COLOR_MASK_ALPHA)) /* As in TensorFlow, opaque is the file's highest sample. */
        lib.png_set_add_alpha(c->png, (1U << depth) - 1, PNG_FILLER_AFTER);

    if (channels < 3 && (color_type & PNG_COLOR_MASK_COLOR))
        lib.png_set_rgb_to_gray(c->png, PNG_ERROR_ACTION_NONE, 0.299, 0.587);
    if (channels >= 3 && !(color_type & PNG_COLOR_MASK_COLOR))
        lib.png_set_gray_to_rgb(c->png);
    return channels;
}

/* Spreads the 8-bit samples at the start of a row over all of it. */
static void widen_row(void *row, size_t count) {
    uint8_t *bytes = row;
    for (size_t i = count; i > 0; i--)
        bytes[2 * i - 2] = bytes[2 * i - 1] = bytes[i - 1];
}

static TF_Code read_image(codec *c) {
    tfc_decoding *d = c->decoding;
    png_uint_32 width, height;
    int depth, color_type;
    lib.png_set_read_fn(c->png, NULL, read_bytes);
    lib.png_read_info(c->png, c->info);
    lib.png_get_IHDR(c->png, c->info, &width, &height, &depth, &color_type, NULL, NULL, NULL);
    size_t channels = choose_channels(c, depth, color_type), sample_bytes = depth == 16 && d->wants_16_bits ? 2 : 1;
    if (depth == 16)
        (d->wants_16_bits ? use_host_byte_order : lib.png_set_strip_16)(c->png);
    int passes = lib.png_set_interlace_handling(c->png);
    TFC_TRY(tfc_new_pixels(d, d->wants_16_bits ? TF_UINT16 : TF_UINT8, 1, height, width, channels));
    lib.png_read_update_info(c->png, c->info);
    if (lib.png_get_rowbytes(c->png, c->info) != width * channels * sample_bytes)
        return tfc_invalid(d, "this PNG file cannot be read with %zu channels", channels);
    tfc_images image = tfc_images_of(d->pixels);
    for (int pass = 0; pass < passes; pass++)
        for (size_t y = 0; y < height; y++)
            lib.png_read_row(c->png, tfc_pixel_at(&image, y, 0), NULL);
    lib.png_read_end(c->png, NULL);
    for (size_t y = 0; y < height && d->wants_16_bits && sample_bytes == 1; y++)
        widen_row(tfc_pixel_at(&image, y, 0), width * channels);
    return TF_OK;
}

TF_Code tfc_decode_png(tfc_decoding *d) {
    TFC_TRY(tfc_dynamic_library_load(&library, d->status));
    codec c = {.status = d->status, .decoding = d, .unread = d->file};
    TF_Code code = guard(&c, read_image);
    lib.png_destroy_read_struct(&c.png, &c.info, NULL);
    return code;
}

static void write_bytes(png_structp png, png_bytep from, size_t size) {
    codec *c = lib.png_get_error_ptr(png);
    tfc_text_append(c->file, from, size);
}

static void flush_nothing(png_structp png) {
    (void)png;
}

static TF_Code write_image(codec *c) {
    static const int color_types[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA, PNG_COLOR_TYPE_RGB,
                                      PNG_COLOR_TYPE_RGB_ALPHA};
    const tfc_images *image = c->image;
    lib.png_set_write_fn(c->png, NULL, write_bytes, flush_nothing);
    lib.png_set_compression_level(c->png, c->compression);
    lib.png_set_IHDR(c->png, c->info, (png_uint_32)image->width, (png_uint_32)image->height,
                     image->dtype == TF_UINT16 ? 16 : 8, color_types[image->channels - 1], PNG_INTERLACE_NONE,
                     PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    lib.png_write_info(c->png, c->info);
    use_host_byte_order(c->png);
    for (size_t y = 0; y < image->height; y++)
        lib.png_write_row(c->png, tfc_pixel_at(image, y, 0));
    lib.png_write_end(c->png, NULL);
    return TF_OK;
}

TF_Code tfc_encode_png(const tfc_images *image, int compression, tfc_text *file, TF_Status *status) {
    TFC_TRY(tfc_dynamic_library_load(&library, status));
    codec c = {.status = status, .image = image, .compression = compression, .file = file};
    TF_Code code = guard(&c, write_image);
    lib.png_destroy_write_struct(&c.png, &c.info);
    return code;
}
