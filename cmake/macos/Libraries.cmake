# libtfc.dylib and the links in compat/. Only the public names are visible, so the linker needs no list of them.
target_sources(tfc PRIVATE $<TARGET_OBJECTS:tfc_core>)
target_link_libraries(tfc PRIVATE tfc_core)
target_link_options(tfc PRIVATE LINKER:-dead_strip)
tfc_link_in_compat(libtensorflow.dylib libtensorflow.2.dylib libtensorflow_framework.dylib libtensorflow_framework.2.dylib)
