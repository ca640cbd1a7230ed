# The Python package, which `pip install .` builds. python/libtfc/ is copied as it is.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)

# It has its own copy of the library and exports none of it. TensorFlow, which has the same names, may share the process.
file(GLOB sources CONFIGURE_DEPENDS extension/*.c)
Python_add_library(tfc_python MODULE ${sources})
target_compile_definitions(tfc_python PRIVATE Py_LIMITED_API=0x030b0000 TFC_VERSION="${PROJECT_VERSION}")
target_link_libraries(tfc_python PRIVATE tfc::static tfc_options)
target_link_options(tfc_python PRIVATE LINKER:--exclude-libs,ALL LINKER:--gc-sections)
set_target_properties(tfc_python PROPERTIES OUTPUT_NAME _core SUFFIX .abi3.so)

install(TARGETS tfc_python DESTINATION libtfc COMPONENT python EXCLUDE_FROM_ALL)
install(TARGETS tfc_command DESTINATION libtfc/bin COMPONENT python EXCLUDE_FROM_ALL)
