# TensorFlow's names go into a folder of their own, for DYLD_LIBRARY_PATH or -L.
set_target_properties(tfc_command PROPERTIES INSTALL_RPATH "@loader_path/${bin_to_lib};@loader_path")
install(DIRECTORY ${PROJECT_BINARY_DIR}/compat DESTINATION ${CMAKE_INSTALL_LIBDIR} PATTERN pkgconfig EXCLUDE)
