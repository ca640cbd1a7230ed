# The tfc command. It sees only the public headers.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(tfc_command ${sources})
# A wheel has no shared library for it to find.
target_link_libraries(tfc_command PRIVATE $<IF:$<BOOL:${SKBUILD}>,tfc::static,tfc::tfc> tfc_options m)
target_compile_definitions(tfc_command PRIVATE TFC_VERSION="${PROJECT_VERSION}")
target_compile_options(tfc_command PRIVATE $<$<CONFIG:Release>:-Os>)
set_target_properties(tfc_command PROPERTIES OUTPUT_NAME tfc RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
