# libtfc.a, the files for pkg-config, and TensorFlow's names.
set_target_properties(tfc_command PROPERTIES INSTALL_RPATH $ORIGIN/${bin_to_lib})
install(TARGETS tfc_static EXPORT tfc)

file(RELATIVE_PATH lib_to_include ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
get_target_property(private_links tfc_static INTERFACE_LINK_LIBRARIES)
list(TRANSFORM private_links PREPEND -l REGEX "^[^-/]")
list(JOIN private_links " " private_links)
configure_file(cmake/tfc.pc.in ${staged}/tfc.pc @ONLY)
install(FILES ${staged}/tfc.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# ---- TensorFlow's names ----

set(as_tensorflow COMPONENT tensorflow EXCLUDE_FROM_ALL)
configure_file(cmake/RefuseRealTensorFlow.cmake.in ${staged}/RefuseRealTensorFlow.cmake @ONLY)
install(SCRIPT ${staged}/RefuseRealTensorFlow.cmake ${as_tensorflow})

file(CONFIGURE OUTPUT ${staged}/forward.c CONTENT "typedef int tfc_empty;\n")
file(CONFIGURE OUTPUT ${staged}/forward.map CONTENT "VERS_1.0 { local: *; };\n")
foreach(name tensorflow tensorflow_framework)
    # ldconfig lists a library by its soname, so a link would not do: this is an empty library that needs libtfc.
    add_library(tfc_as_${name} SHARED ${staged}/forward.c)
    target_link_libraries(tfc_as_${name} PRIVATE -Wl,--no-as-needed tfc)
    target_link_options(tfc_as_${name} PRIVATE LINKER:--version-script=${staged}/forward.map)
    set_target_properties(tfc_as_${name} PROPERTIES
        OUTPUT_NAME ${name} SUFFIX .so.2 INSTALL_RPATH $ORIGIN LIBRARY_OUTPUT_DIRECTORY ${staged})
    install(TARGETS tfc_as_${name} LIBRARY ${as_tensorflow})

    file(CREATE_LINK libtfc.so.${PROJECT_VERSION_MAJOR} ${staged}/lib${name}.so SYMBOLIC)
    install(FILES ${staged}/lib${name}.so DESTINATION ${CMAKE_INSTALL_LIBDIR} ${as_tensorflow})
endforeach()

foreach(folder tensorflow tsl xla)
    file(CREATE_LINK tfc/${folder} ${staged}/${folder} SYMBOLIC)
    install(FILES ${staged}/${folder} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR} ${as_tensorflow})
endforeach()

set(pc_flags "Requires: tfc")
configure_file(cmake/tensorflow.pc.in ${staged}/tensorflow.pc @ONLY)
install(FILES ${staged}/tensorflow.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig ${as_tensorflow})
