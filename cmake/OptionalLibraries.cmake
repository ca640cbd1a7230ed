# The libraries that some ops load on first use. The build needs only their headers, and goes on without them.
# Edits op_sources, and sets optional_definitions and optional_links.
include(CheckCSourceCompiles)

function(tfc_optional_library name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "PACKAGE;LOSES;PROBE" "SOURCES")
    set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
    set(CMAKE_REQUIRED_QUIET ON)
    check_c_source_compiles("#include <stdio.h>\n${arg_PROBE};" TFC_HAS_${name})
    if(NOT TFC_HAS_${name})
        unset(TFC_HAS_${name} CACHE) # Look again next time.
        message(STATUS "libtfc: ${arg_PACKAGE} was not found, so this build goes without ${arg_LOSES}")
        list(TRANSFORM arg_SOURCES PREPEND ${PROJECT_SOURCE_DIR}/src/ops/)
        list(REMOVE_ITEM op_sources ${arg_SOURCES})
        set(op_sources ${op_sources} PARENT_SCOPE)
        set(optional_definitions ${optional_definitions} TFC_WITHOUT_${name} PARENT_SCOPE)
    endif()
endfunction()

set(optional_definitions "")
set(optional_links "")
tfc_optional_library(JPEG PACKAGE libjpeg-dev LOSES "JPEG images" SOURCES image/jpeg.c image/jpeg62.c image/jpeg8.c
    PROBE "#include <jpeglib.h>\nint probe = sizeof &jpeg_crop_scanline")
tfc_optional_library(PNG PACKAGE libpng-dev LOSES "PNG images" SOURCES image/png.c
    PROBE "#include <png.h>\nint probe = sizeof &png_read_row")
tfc_optional_library(GIF PACKAGE libgif-dev LOSES "GIF images" SOURCES image/gif.c
    PROBE "#include <gif_lib.h>\nint probe = sizeof &DGifSavedExtensionToGCB")
tfc_optional_library(WEBP PACKAGE libwebp-dev LOSES "WebP images" SOURCES image/webp.c
    PROBE "#include <webp/demux.h>\nint probe = sizeof &WebPAnimDecoderGetNext")
tfc_optional_library(ICU PACKAGE libicu-dev LOSES "Unicode case mapping, normal forms, scripts and encodings other than UTF-8"
    SOURCES string/icu.c text/icu.c PROBE "#include <unicode/ucasemap.h>\nint probe = sizeof &ucasemap_open")
tfc_optional_library(ZLIB PACKAGE zlib1g-dev LOSES DecodeCompressed SOURCES parse/compressed.c
    PROBE "#include <zlib.h>\nint probe = sizeof &inflate")

if(TFC_OPENBLAS STREQUAL "LINK")
    find_library(OPENBLAS_LIBRARY openblas REQUIRED)
    list(APPEND optional_definitions TFC_LINK_OPENBLAS)
    set(optional_links ${OPENBLAS_LIBRARY})
elseif(NOT TFC_OPENBLAS)
    list(APPEND optional_definitions TFC_WITHOUT_OPENBLAS)
elseif(NOT TFC_OPENBLAS STREQUAL "LOAD")
    message(FATAL_ERROR "TFC_OPENBLAS is LOAD, LINK or OFF, not '${TFC_OPENBLAS}'")
endif()
