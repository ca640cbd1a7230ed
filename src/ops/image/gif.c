/* GIF through giflib. As in TensorFlow, each frame is drawn over the one before, whatever its disposal method, and a
 * file that breaks off gives its whole frames. */
#include <gif_lib.h>

#include "format/proto/wire.h"
#include "ops/image/codecs.h"

// clang-format off
#define FUNCTIONS(F) \
    F(DGifOpen) F(DGifGetRecordType) F(DGifGetImageDesc) F(DGifGetCode) F(DGifGetCodeNext) F(DGifGetExtension) \
    F(DGifGetExtensionNext) F(DGifSlurp) F(DGifSavedExtensionToGCB) F(DGifCloseFile) F(GifErrorString)
// clang-format on

TFC_OPTIONAL_LIBRARY(FUNCTIONS, .sonames = TFC_GIF_NAMES, .package = "libgif7");

typedef struct source {
    tfc_bytes unread;
    size_t whole_size; /* Up to the end of the last whole frame. */
    bool lacks_trailer;
} source;

static int read_bytes(GifFileType *gif, GifByteType *to, int size) {
    source *from = gif->UserData;
    if (from->unread.size == 0 && from->lacks_trailer)
        *from = (source){tfc_bytes_of(";")};
    tfc_bytes taken;
    if (size < 0 || !tfc_wire_take(&from->unread, (uint64_t)size, &taken))
        return 0;
    tfc_copy(to, taken.data, taken.size);
    return size;
}

static TF_Code fail(const tfc_decoding *d, int error) {
    const char *message = lib.GifErrorString(error);
    return error == D_GIF_ERR_NOT_ENOUGH_MEM ? tfc_out_of_memory(d->status)
                                             : tfc_invalid(d, "GIF: %s", message ? message : "the file is damaged");
}

static TF_Code draw_frame(const tfc_decoding *d, GifFileType *gif, size_t index) {
    tfc_images frames = tfc_images_of(d->pixels);
    const SavedImage *frame = &gif->SavedImages[index];
    const ColorMapObject *palette = frame->ImageDesc.ColorMap ? frame->ImageDesc.ColorMap : gif->SColorMap;
    GraphicsControlBlock control;
    lib.DGifSavedExtensionToGCB(gif, (int)index, &control); /* Gives the defaults if there is none. */
    size_t top = (size_t)frame->ImageDesc.Top, left = (size_t)frame->ImageDesc.Left,
           width = (size_t)frame->ImageDesc.Width;
    for (size_t y = top; y < TFC_MIN(top + (size_t)frame->ImageDesc.Height, frames.height); y++) {
        for (size_t x = left; x < TFC_MIN(left + width, frames.width); x++) {
            int color = frame->RasterBits[(y - top) * width + (x - left)];
            if (color == control.TransparentColor)
                continue;
            if (!palette || color >= palette->ColorCount)
                return tfc_invalid(d, "frame %zu of the GIF file has a colour that its palette lacks", index);
            memcpy(tfc_pixel_at(&frames, index * frames.height + y, x), &palette->Colors[color], sizeof(GifColorType));
        }
    }
    return TF_OK;
}

/* The canvas starts black. */
static TF_Code draw_frames(tfc_decoding *d, GifFileType *gif) {
    if (lib.DGifSlurp(gif) != GIF_OK)
        return fail(d, gif->Error);
    size_t count = (size_t)d->pixels->shape.dims[0], frame_bytes = d->pixels->count / count;
    if ((size_t)gif->ImageCount < count)
        return fail(d, D_GIF_ERR_IMAGE_DEFECT);
    memset(d->pixels->data, 0, frame_bytes);
    for (size_t i = 0; i < count; i++) {
        if (i > 0)
            memcpy(tfc_tensor_at(d->pixels, i * frame_bytes), tfc_tensor_at(d->pixels, (i - 1) * frame_bytes),
                   frame_bytes);
        TFC_TRY(draw_frame(d, gif, i));
    }
    return TF_OK;
}

static bool skip_record(GifFileType *gif, GifRecordType type) {
    const bool is_frame = type == IMAGE_DESC_RECORD_TYPE;
    GifByteType *block = NULL;
    int code;
    bool ok = is_frame ? lib.DGifGetImageDesc(gif) && lib.DGifGetCode(gif, &code, &block)
                       : lib.DGifGetExtension(gif, &code, &block);
    while (ok && block)
        ok = (is_frame ? lib.DGifGetCodeNext : lib.DGifGetExtensionNext)(gif, &block);
    return ok;
}

/* The canvas is as large as the largest frame. It comes first, since DGifSlurp allocates whatever a frame declares. */
static TF_Code make_canvas(tfc_decoding *d, GifFileType *gif) {
    source *from = gif->UserData;
    int count = 0, height = 0, width = 0;
    GifRecordType type;
    while (lib.DGifGetRecordType(gif, &type) && type != TERMINATE_RECORD_TYPE && skip_record(gif, type)) {
        if (type != IMAGE_DESC_RECORD_TYPE)
            continue;
        count++;
        height = TFC_MAX(height, gif->Image.Height);
        width = TFC_MAX(width, gif->Image.Width);
        from->whole_size = d->file.size - from->unread.size;
    }
    if (count == 0 || gif->Error == D_GIF_ERR_NOT_ENOUGH_MEM)
        return fail(d, gif->Error ? gif->Error : D_GIF_ERR_NO_IMAG_DSCR);
    return tfc_new_pixels(d, TF_UINT8, d->wants_animation ? count : 1, height, width, 3);
}

static TF_Code read_file(tfc_decoding *d, source *from, TF_Code (*pass)(tfc_decoding *d, GifFileType *gif)) {
    int error = 0;
    GifFileType *gif = lib.DGifOpen(from, read_bytes, &error);
    if (!gif)
        return fail(d, error);
    TF_Code code = pass(d, gif);
    lib.DGifCloseFile(gif, &error);
    return code;
}

TF_Code tfc_decode_gif(tfc_decoding *d) {
    if (d->channels != 0 && d->channels != 3)
        return tfc_invalid(d, "channels must be 0 or 3 for a GIF file");
    TFC_TRY(tfc_dynamic_library_load(&library, d->status));
    source file = {d->file};
    TFC_TRY(read_file(d, &file, make_canvas));
    return read_file(d, &(source){{d->file.data, file.whole_size}, .lacks_trailer = true}, draw_frames);
}
