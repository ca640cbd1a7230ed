/* What the optional libraries are called on each system, with spaces between, in the order in which they are tried. */
#pragma once

#if defined(_WIN32)

/* As the libraries' makers, MSYS2, vcpkg and conda name them. Windows has an ICU of its own. */
#define TFC_OPENBLAS_NAMES "libopenblas.dll openblas.dll"
#define TFC_JPEG62_NAMES "jpeg62.dll libjpeg-62.dll"
#define TFC_JPEG8_NAMES "jpeg8.dll libjpeg-8.dll"
#define TFC_PNG_NAMES "libpng16.dll libpng16-16.dll"
#define TFC_GIF_NAMES "gif.dll libgif-7.dll"
#define TFC_WEBP_NAMES "libwebpdemux.dll libwebpdemux-2.dll"
#define TFC_ZLIB_NAMES "zlib1.dll zlib.dll"
#define TFC_ARCHIVE_NAMES "archive.dll libarchive-13.dll"
#define TFC_ICU_NAMES(version) "icuuc.dll icuuc" version ".dll"

#elif defined(__APPLE__)

/* dlopen would look for a bare name in the current folder too. */
#ifdef __aarch64__
#define TFC_HOMEBREW "/opt/homebrew/opt/"
#else
#define TFC_HOMEBREW "/usr/local/opt/"
#endif
#define TFC_OPENBLAS_NAMES TFC_HOMEBREW "openblas/lib/libopenblas.0.dylib"
#define TFC_JPEG62_NAMES TFC_HOMEBREW "jpeg-turbo/lib/libjpeg.62.dylib"
#define TFC_JPEG8_NAMES TFC_HOMEBREW "jpeg-turbo/lib/libjpeg.8.dylib"
#define TFC_PNG_NAMES TFC_HOMEBREW "libpng/lib/libpng16.16.dylib"
#define TFC_GIF_NAMES TFC_HOMEBREW "giflib/lib/libgif.dylib"
#define TFC_WEBP_NAMES TFC_HOMEBREW "webp/lib/libwebpdemux.2.dylib"
#define TFC_ZLIB_NAMES "/usr/lib/libz.1.dylib"
#define TFC_ARCHIVE_NAMES "/usr/lib/libarchive.2.dylib"
#define TFC_ICU_NAMES(version) "/usr/lib/libicucore.dylib"

#else

#define TFC_OPENBLAS_NAMES "libopenblas.so.0 libopenblas.so.3"
#define TFC_JPEG62_NAMES "libjpeg.so.62"
#define TFC_JPEG8_NAMES "libjpeg.so.8"
#define TFC_PNG_NAMES "libpng16.so.16"
#define TFC_GIF_NAMES "libgif.so.7"
#define TFC_WEBP_NAMES "libwebpdemux.so.2"
#define TFC_ZLIB_NAMES "libz.so.1"
#define TFC_ARCHIVE_NAMES "libarchive.so.13"
#define TFC_ICU_NAMES(version) "libicuuc.so." version

#endif
