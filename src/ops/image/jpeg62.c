/* libjpeg-turbo as Debian and Fedora build it. */
#define ABI 62
#define SONAME "libjpeg.so.62"
#define CODEC tfc_jpeg62
#include "ops/image/jpeg.inc"
