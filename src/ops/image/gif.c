/* GIF through giflib. As in TensorFlow, each frame is drawn over the one before, whatever its disposal method. */
#include <gif_lib.h>

#include "format/wire.h"
#include "ops/image/codecs.h"

#define FUNCTIONS(F) F(DGifOpen) F(DGifSlurp) F(DGifSavedExtensionToGCB) F(DGifCloseFile) F(GifErrorString)

static struct { FUNCTIONS(TFC_FUNCTION_MEMBER) } lib;

static tfc_dynamic_library library = {"libgif.so.7", "libgif7",
                                      (const char *const[]){FUNCTIONS(TFC_FUNCTION_NAME) NULL}, &lib};

static int read_bytes(GifFileType *gif, GifByteType *to, int size) {
    tfc_bytes taken;
    if (size < 0 || !tfc_wire_take(gif->UserData, (uint64_t)size, &taken))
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

/* The canvas is as large as the largest frame, and starts black. */
static TF_Code draw_frames(tfc_decoding *d, GifFileType *gif) {
    int count = d->wants_animation ? gif->ImageCount : TFC_MIN(gif->ImageCount, 1), height = 0, width = 0;
    for (int i = 0; i < gif->ImageCount; i++) {
        height = TFC_MAX(height, gif->SavedImages[i].ImageDesc.Height);
        width = TFC_MAX(width, gif->SavedImages[i].ImageDesc.Width);
    }
    TFC_TRY(tfc_new_pixels(d, TF_UINT8, count, height, width, 3));
    size_t frame_bytes = (size_t)height * (size_t)width * 3;
    memset(d->pixels->data, 0, frame_bytes);
    for (size_t i = 0; i < (size_t)count; i++) {
        if (i > 0)
            memcpy(tfc_tensor_at(d->pixels, i * frame_bytes), tfc_tensor_at(d->pixels, (i - 1) * frame_bytes),
                   frame_bytes);
        TFC_TRY(draw_frame(d, gif, i));
    }
    return TF_OK;
}

TF_Code tfc_decode_gif(tfc_decoding *d) {
    if (d->channels != 0 && d->channels != 3)
        return tfc_invalid(d, "channels must be 0 or 3 for a GIF file");
    TFC_TRY(tfc_dynamic_library_load(&library, d->status));
    tfc_bytes unread = d->file;
    int error = 0;
    GifFileType *gif = lib.DGifOpen(&unread, read_bytes, &error);
    if (!gif)
        return fail(d, error);
    TF_Code code = lib.DGifSlurp(gif) == GIF_OK ? draw_frames(d, gif) : fail(d, gif->Error);
    lib.DGifCloseFile(gif, &error);
    return code;
}
