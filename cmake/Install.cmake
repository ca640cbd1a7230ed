# The component `tfc`, which shares no path with TensorFlow, and `tensorflow`, which is installed only when named.
# An installed tree can be moved.
include(CMakePackageConfigHelpers)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME tfc)
set(staged ${PROJECT_BINARY_DIR}/to_install)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/tfc)

file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
install(TARGETS tfc_command)
install(TARGETS tfc EXPORT tfc)
install(DIRECTORY include/tfc/ include/tensorflow include/tsl include/xla DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/tfc)
install(FILES docs/tfc.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/libtfc RENAME copyright)

include(cmake/${tfc_system}/Install.cmake)

install(EXPORT tfc NAMESPACE tfc:: FILE tfcConfig.cmake DESTINATION ${package_dir})
write_basic_package_version_file(${staged}/tfcConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${staged}/tfcConfigVersion.cmake DESTINATION ${package_dir})
