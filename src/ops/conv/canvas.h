/* A float image with a border of zeros, so that every window lies inside it. */
#pragma once

#include "compute/window/window.h"

typedef struct tfc_canvas {
    size_t batch, channels;
    size_t image[TFC_WINDOW_AXES], before[TFC_WINDOW_AXES], padded[TFC_WINDOW_AXES];
    size_t strides[TFC_WINDOW_AXES], image_stride; /* In floats. */
} tfc_canvas;

/* Sets the strides. False if the border would dwarf the image. */
bool tfc_canvas_lay_out(tfc_canvas *v);
/* The image with its border, in scratch memory if it has one. NULL as for tfc_scratch. */
TFC_NODISCARD const float *tfc_canvas_paint(const tfc_call *k, const tfc_canvas *v, const float *x);

/* Lists the offsets of a box of taps, the last axis running fastest. Returns how many there are. */
size_t tfc_list_tap_offsets(const size_t counts[TFC_WINDOW_AXES], const size_t steps[TFC_WINDOW_AXES], size_t *offsets);
