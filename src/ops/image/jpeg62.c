/* libjpeg-turbo as Debian and Fedora build it. */
#define ABI 62
#define SONAME TFC_JPEG62_NAMES
#define CODEC tfc_jpeg62
#include "ops/image/jpeg.inc"
