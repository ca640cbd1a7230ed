# tfc.dll and tfc.lib. compat/tensorflow.dll is a whole library too, so that it can replace the real one by itself.
add_library(tfc_as_tensorflow SHARED ${empty})
foreach(library tfc tfc_as_tensorflow)
    target_link_libraries(${library} PRIVATE -Wl,--whole-archive tfc_core -Wl,--no-whole-archive)
    target_link_options(${library} PRIVATE LINKER:--gc-sections)
    # LLD writes import libraries that MSVC reads too.
    set_target_properties(${library} PROPERTIES PREFIX "" IMPORT_PREFIX "" IMPORT_SUFFIX .lib)
endforeach()
set_target_properties(tfc PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set_target_properties(tfc_as_tensorflow PROPERTIES
    OUTPUT_NAME tensorflow RUNTIME_OUTPUT_DIRECTORY ${compat} ARCHIVE_OUTPUT_DIRECTORY ${compat})

# MinGW's own versions of these use the x87 unit, which is slow, and inexact for large angles. An import library that
# is linked first takes them from the system's C library.
set(functions acos asin atan atan2 ceil cos cosh exp floor fmod log pow sin sinh sqrt tan tanh
    acosh asinh atanh erf erfc expm1 fma lgamma log1p log2 rint round tgamma trunc)
list(TRANSFORM functions REPLACE ".+" "\\0\n\\0f\n")
string(JOIN "" functions ${functions})
set(math ${CMAKE_CURRENT_BINARY_DIR}/system_math)
file(CONFIGURE OUTPUT ${math}.def CONTENT "LIBRARY api-ms-win-crt-math-l1-1-0.dll\nEXPORTS\n${functions}")
find_program(CMAKE_DLLTOOL dlltool REQUIRED)
add_custom_command(OUTPUT ${math}.a COMMAND ${CMAKE_DLLTOOL} -d ${math}.def -l ${math}.a DEPENDS ${math}.def VERBATIM)
add_custom_target(tfc_system_math DEPENDS ${math}.a)
add_dependencies(tfc_core tfc_system_math)
target_link_libraries(tfc_core PUBLIC ${math}.a)

# With this manifest, the project's programs get their arguments in UTF-8, and give fopen their paths so.
set(manifest ${CMAKE_CURRENT_BINARY_DIR}/manifest)
file(CONFIGURE OUTPUT ${manifest}.rc CONTENT "1 24 \"${CMAKE_CURRENT_LIST_DIR}/utf8.manifest\"\n")
add_custom_command(OUTPUT ${manifest}.o COMMAND ${CMAKE_RC_COMPILER} -O coff ${manifest}.rc ${manifest}.o
    DEPENDS ${CMAKE_CURRENT_LIST_DIR}/utf8.manifest VERBATIM)
add_custom_target(tfc_manifest DEPENDS ${manifest}.o)
add_dependencies(tfc_options tfc_manifest)
target_link_options(tfc_options INTERFACE $<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:${manifest}.o>)
