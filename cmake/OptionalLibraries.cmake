# The libraries that are loaded on first use, unless TFC_LINK names them. To load one, the build needs only its headers,
# and goes on without them. Edits op_sources, and sets optional_definitions, optional_links and optional_static_links.
include(CheckCSourceCompiles)

# SOURCES are left out without the library, and CALLERS do without it. LINKS are what it is linked as, and NEEDS what
# their archives need in turn.
function(tfc_optional_library name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "PACKAGE;LOSES;PROBE" "SOURCES;CALLERS;LINKS;NEEDS")
    list(TRANSFORM arg_SOURCES PREPEND ${PROJECT_SOURCE_DIR}/src/ops/)
    set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
    set(CMAKE_REQUIRED_QUIET ON)
    check_c_source_compiles("#include <stdio.h>\n${arg_PROBE};" TFC_HAS_${name})
    if(NOT TFC_HAS_${name})
        unset(TFC_HAS_${name} CACHE) # Look again next time.
        if(name IN_LIST names_to_link)
            message(FATAL_ERROR "TFC_LINK asks for ${name}, but ${arg_PACKAGE} was not found")
        endif()
        message(STATUS "libtfc: ${arg_PACKAGE} was not found, so this build goes without ${arg_LOSES}")
        list(REMOVE_ITEM op_sources ${arg_SOURCES})
        set(op_sources ${op_sources} PARENT_SCOPE)
        set(optional_definitions ${optional_definitions} TFC_WITHOUT_${name} PARENT_SCOPE)
    elseif(name IN_LIST names_to_link)
        set_property(SOURCE ${arg_SOURCES} ${arg_CALLERS} APPEND PROPERTY COMPILE_DEFINITIONS TFC_LINKED)
        set(optional_links ${optional_links} ${arg_LINKS} PARENT_SCOPE)
        set(optional_static_links ${optional_static_links} ${arg_NEEDS} PARENT_SCOPE)
    endif()
endfunction()

set(linkable JPEG PNG GIF WEBP ICU ZLIB)
string(TOUPPER "${TFC_LINK}" names_to_link)
if(names_to_link STREQUAL "ALL")
    set(names_to_link ${linkable})
endif()
foreach(name IN LISTS names_to_link)
    if(NOT name IN_LIST linkable)
        message(FATAL_ERROR "TFC_LINK is ALL or a list from ${linkable}, and has no '${name}'")
    endif()
endforeach()

set(optional_definitions "")
set(optional_links "")
set(optional_static_links "")
tfc_optional_library(JPEG PACKAGE libjpeg-dev LOSES "JPEG images" SOURCES image/jpeg.c image/jpeg62.c image/jpeg8.c
    LINKS jpeg PROBE "#include <jpeglib.h>\nint probe = sizeof &jpeg_crop_scanline")
tfc_optional_library(PNG PACKAGE libpng-dev LOSES "PNG images" SOURCES image/png.c
    LINKS png16 NEEDS z PROBE "#include <png.h>\nint probe = sizeof &png_read_row")
tfc_optional_library(GIF PACKAGE libgif-dev LOSES "GIF images" SOURCES image/gif.c
    LINKS gif PROBE "#include <gif_lib.h>\nint probe = sizeof &DGifSavedExtensionToGCB")
tfc_optional_library(WEBP PACKAGE libwebp-dev LOSES "WebP images" SOURCES image/webp.c
    LINKS webpdemux webp PROBE "#include <webp/demux.h>\nint probe = sizeof &WebPAnimDecoderGetNext")
tfc_optional_library(ICU PACKAGE libicu-dev LOSES "Unicode case mapping, normal forms, scripts and encodings other than UTF-8"
    SOURCES string/icu.c text/icu.c
    LINKS icuuc NEEDS icudata stdc++ PROBE "#include <unicode/ucasemap.h>\nint probe = sizeof &ucasemap_open")
tfc_optional_library(ZLIB PACKAGE zlib1g-dev LOSES DecodeCompressed SOURCES parse/compressed.c CALLERS compute/inflate.c
    LINKS z PROBE "#include <zlib.h>\nint probe = sizeof &inflate")
if(TFC_EXTENSIONS)
    tfc_optional_library(ARCHIVE PACKAGE libarchive-dev LOSES "models in archives"
        PROBE "#include <archive.h>\nint probe = sizeof &archive_read_support_format_zip_seekable")
else()
    list(APPEND optional_definitions TFC_WITHOUT_ARCHIVE)
endif()

if(TFC_OPENBLAS STREQUAL "LINK")
    find_library(OPENBLAS_LIBRARY openblas REQUIRED)
    list(APPEND optional_definitions TFC_LINK_OPENBLAS)
    list(APPEND optional_links ${OPENBLAS_LIBRARY})
elseif(NOT TFC_OPENBLAS)
    list(APPEND optional_definitions TFC_WITHOUT_OPENBLAS)
elseif(NOT TFC_OPENBLAS STREQUAL "LOAD")
    message(FATAL_ERROR "TFC_OPENBLAS is LOAD, LINK or OFF, not '${TFC_OPENBLAS}'")
endif()
