/* Uncompressed BMP files, which are only rows of pixels. As in TensorFlow, 8 bits are a grey level, not an index. */
#include "base/little_endian.h"
#include "ops/image/codecs.h"

enum { PIXEL_OFFSET_AT = 10, WIDTH_AT = 18, HEIGHT_AT = 22, BITS_AT = 28, LEAST_HEADER_BYTES = 32, ROW_ALIGNMENT = 4 };

/* From grey, BGR or BGRA. */
static void copy_row(const uint8_t *from, size_t from_channels, uint8_t *to, size_t channels, size_t width) {
    for (size_t x = 0; x < width; x++, from += from_channels, to += channels)
        for (size_t i = 0; i < channels; i++)
            to[i] = i < 3 ? from[from_channels == 1 ? 0 : 2 - i] : from_channels == 4 ? from[3] : UINT8_MAX;
}

TF_Code tfc_decode_bmp(tfc_decoding *d) {
    if (d->channels == 1)
        return tfc_invalid(d, "channels must be 0, 3 or 4 for a BMP file");
    if (d->file.size < LEAST_HEADER_BYTES)
        return tfc_invalid(d, "the BMP file ends within its header");
    size_t offset = tfc_load_le32(d->file.data + PIXEL_OFFSET_AT), bits = tfc_load_le16(d->file.data + BITS_AT);
    int64_t width = (int32_t)tfc_load_le32(d->file.data + WIDTH_AT),
            height = (int32_t)tfc_load_le32(d->file.data + HEIGHT_AT);
    bool is_top_down = height < 0;
    height = is_top_down ? -height : height;
    if (bits != 8 && bits != 24 && bits != 32)
        return tfc_invalid(d, "a BMP file must have 8, 24 or 32 bits a pixel, but this one has %zu", bits);
    size_t stored_channels = bits / 8;
    int64_t row_bytes = (width * (int64_t)stored_channels + ROW_ALIGNMENT - 1) / ROW_ALIGNMENT * ROW_ALIGNMENT;
    if (width <= 0 || offset > d->file.size || (int64_t)(d->file.size - offset) / row_bytes < height)
        return tfc_invalid(d, "the BMP file is compressed or cut short: it lacks the pixels that its header promises");
    TFC_TRY(tfc_new_pixels(d, TF_UINT8, 1, height, width, d->channels ? d->channels : stored_channels));
    tfc_images image = tfc_images_of(d->pixels);
    for (size_t y = 0; y < image.height; y++)
        copy_row((const uint8_t *)d->file.data + offset + (is_top_down ? y : image.height - 1 - y) * (size_t)row_bytes,
                 stored_channels, tfc_pixel_at(&image, y, 0), image.channels, image.width);
    return TF_OK;
}
