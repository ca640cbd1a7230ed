file(GLOB_RECURSE op_sources CONFIGURE_DEPENDS ops/*.c)
file(GLOB_RECURSE engine_sources CONFIGURE_DEPENDS base/*.c tensor/*.c graph/*.c format/*.c plan/*.c run/*.c api/*.c)

include(${PROJECT_SOURCE_DIR}/cmake/OptionalLibraries.cmake)
include(${PROJECT_SOURCE_DIR}/cmake/SelectOps.cmake)
tfc_select_ops(kept_ops)
set(selection ${CMAKE_CURRENT_BINARY_DIR}/selection.cmake)
file(CONFIGURE OUTPUT ${selection} CONTENT "set(sources [[@op_sources@]])\nset(kept @kept_ops@)\n" @ONLY)

add_custom_command(
    OUTPUT op_table.c
    COMMAND ${CMAKE_COMMAND} -DSELECTION=${selection} -DOUTPUT=op_table.c
            -P ${PROJECT_SOURCE_DIR}/cmake/GenerateOpTable.cmake
    DEPENDS ${selection} ${op_sources} ${PROJECT_SOURCE_DIR}/cmake/GenerateOpTable.cmake
    VERBATIM)

set(signatures ${CMAKE_CURRENT_SOURCE_DIR}/graph/signatures.txt)
set(phrases ${CMAKE_CURRENT_SOURCE_DIR}/graph/signature_phrases.txt)
add_custom_command(
    OUTPUT signature_lines.c
    COMMAND ${CMAKE_COMMAND} -DSIGNATURES=${signatures} -DPHRASES=${phrases} -DSELECTION=${selection}
            -DOUTPUT=signature_lines.c -P ${PROJECT_SOURCE_DIR}/cmake/EmbedSignatures.cmake
    DEPENDS ${selection} ${signatures} ${phrases} ${PROJECT_SOURCE_DIR}/cmake/EmbedSignatures.cmake
    VERBATIM)

# Everything but the export list, so that unit tests can reach inside.
add_library(tfc_core STATIC ${engine_sources} ${op_sources} op_table.c signature_lines.c)
target_include_directories(tfc_core PUBLIC ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(tfc_core PUBLIC ${optional_definitions})
set(system_links ${optional_links} Threads::Threads ${CMAKE_DL_LIBS} m)
target_link_libraries(tfc_core PUBLIC tfc_options tfc_kernels tfc_proto ${system_links})

# Inner loops live in kernels/ and in files named *_loops.c. Ops that inference seldom waits for are built for size.
foreach(source IN LISTS engine_sources op_sources)
    if(source MATCHES "_loops\\.c$")
        continue()
    elseif(source MATCHES "/src/(base|tensor|run|ops/(common|array|math|matmul|nn|reduce))/")
        set(level -O2)
    else()
        set(level -Os)
    endif()
    set_source_files_properties(${source} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:${level}>)
endforeach()

file(CONFIGURE OUTPUT empty.c CONTENT "typedef int tfc_empty;\n")
add_library(tfc SHARED ${CMAKE_CURRENT_BINARY_DIR}/empty.c)
add_library(tfc::tfc ALIAS tfc)
target_include_directories(tfc PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(tfc PRIVATE -Wl,--whole-archive tfc_core -Wl,--no-whole-archive)
target_link_options(tfc PRIVATE
    LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map LINKER:--gc-sections LINKER:-Bsymbolic-functions)
if(NOT TFC_SANITIZE)
    target_link_options(tfc PRIVATE LINKER:--no-undefined)
endif()
set_target_properties(tfc PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
    LINK_DEPENDS ${PROJECT_SOURCE_DIR}/cmake/exports.map
    VERSION ${PROJECT_VERSION}
    SOVERSION ${PROJECT_VERSION_MAJOR})


# compat/ has TensorFlow's file names, so that LD_LIBRARY_PATH or -L moves a program over. The loader sees that they are
# all one file, and maps it once.
foreach(name libtensorflow.so libtensorflow.so.2 libtensorflow_framework.so libtensorflow_framework.so.2)
    add_custom_command(TARGET tfc POST_BUILD
        COMMAND ${CMAKE_COMMAND} -E create_symlink ../$<TARGET_SONAME_FILE_NAME:tfc> ${PROJECT_BINARY_DIR}/compat/${name})
endforeach()
# A program linked with -L compat asks for the library by its own name.
add_custom_command(TARGET tfc POST_BUILD COMMAND ${CMAKE_COMMAND} -E create_symlink
    ../$<TARGET_SONAME_FILE_NAME:tfc> ${PROJECT_BINARY_DIR}/compat/$<TARGET_SONAME_FILE_NAME:tfc>)
configure_file(${PROJECT_SOURCE_DIR}/cmake/tensorflow.pc.in ${PROJECT_BINARY_DIR}/compat/pkgconfig/tensorflow.pc @ONLY)
add_subdirectory(cli)
