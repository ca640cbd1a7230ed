/* libjpeg-turbo as Ubuntu, Alpine and Arch build it. */
#define ABI 80
#define SONAME "libjpeg.so.8"
#define CODEC tfc_jpeg8
#include "ops/image/jpeg.inc"
