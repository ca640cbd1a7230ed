# `cpack` in the build folder makes a tarball and a .deb of the component `tfc`, or a .zip for Windows.
set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_NAME libtfc)
set(CPACK_PACKAGE_CONTACT "The libtfc project")
set(CPACK_PACKAGE_DESCRIPTION "Runs SavedModels and frozen graphs. Has the libraries, the headers and the tfc command.")
set(CPACK_SYSTEM_NAME ${tfc_system}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES ON)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION libs)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
# The library loads either libjpeg and any ICU, whichever it was built with.
string(JOIN ", " CPACK_DEBIAN_PACKAGE_RECOMMENDS
    libopenblas0 "libjpeg62-turbo | libjpeg-turbo8" libpng16-16 libgif7 libwebpdemux2 zlib1g
    "libarchive13 | libarchive13t64"
    "libicu78 | libicu76 | libicu74 | libicu72 | libicu70 | libicu67")
if(WIN32)
    set(CPACK_GENERATOR ZIP)
elseif(APPLE OR CMAKE_CROSSCOMPILING)
    set(CPACK_GENERATOR TGZ)
endif()
include(CPack)
