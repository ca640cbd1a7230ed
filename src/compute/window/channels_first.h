/* Lets kernels that want the channels last serve images that have them first. */
#pragma once

#include "compute/window/window.h"

enum { TFC_MAX_IMAGE_INPUTS = 5 };

/* Which of an op's tensors are images. */
typedef struct tfc_image_roles {
    unsigned inputs; /* Bit i for input i. */
    bool output;
} tfc_image_roles;

/* Calls `run`, with the images transposed if need be. It must take their shapes from its state. */
TFC_NODISCARD TF_Code tfc_run_channels_last(const tfc_call *k, const tfc_window_spec *spec, tfc_image_roles roles,
                                            TF_Code (*run)(const tfc_call *k));
