# What users link: tfc_core behind its public names, and the same in compat/ under TensorFlow's file names.
file(CONFIGURE OUTPUT empty.c CONTENT "typedef int tfc_empty;\n")
set(empty ${CMAKE_CURRENT_BINARY_DIR}/empty.c)
set(public_headers
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/tfc>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)

add_library(tfc SHARED ${empty})
add_library(tfc::tfc ALIAS tfc)
target_include_directories(tfc INTERFACE ${public_headers})
set_target_properties(tfc PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})

set(compat ${PROJECT_BINARY_DIR}/compat)
set(pc_flags "Cflags: -I${PROJECT_SOURCE_DIR}/include\nLibs: -L${compat} -ltensorflow")
configure_file(${PROJECT_SOURCE_DIR}/cmake/tensorflow.pc.in ${compat}/pkgconfig/tensorflow.pc @ONLY)

# With these names, the loader's search path or -L moves a program over. The loader sees that they are all one file, and
# maps it once. A program linked with -L compat asks for the library by its own name.
function(tfc_link_in_compat)
    set(soname $<TARGET_SONAME_FILE_NAME:tfc>)
    foreach(name ${ARGN} ${soname})
        add_custom_command(TARGET tfc POST_BUILD COMMAND ${CMAKE_COMMAND} -E create_symlink ../${soname} ${compat}/${name})
    endforeach()
endfunction()

include(${CMAKE_CURRENT_LIST_DIR}/${tfc_system}/Libraries.cmake)
