/* libjpeg-turbo as Ubuntu, Alpine and Arch build it. */
#define ABI 80
#define SONAME TFC_JPEG8_NAMES
#define CODEC tfc_jpeg8
#include "ops/image/jpeg.inc"
