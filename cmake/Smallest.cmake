# What MinSizeRel adds to -Os, where the toolchain has it.
include(CheckCCompilerFlag)
include(CheckCSourceCompiles)
include(CheckIPOSupported)

if(NOT DEFINED CMAKE_INTERPROCEDURAL_OPTIMIZATION)
    check_ipo_supported(RESULT CMAKE_INTERPROCEDURAL_OPTIMIZATION)
endif()

target_compile_options(tfc_options INTERFACE -fno-asynchronous-unwind-tables -fno-unwind-tables)
target_link_options(tfc_options INTERFACE LINKER:-z,noseparate-code)

# On x86, GCC pads each constant table to 32 bytes.
check_c_compiler_flag(-malign-data=abi TFC_HAS_ALIGN_DATA)
target_compile_options(tfc_options INTERFACE $<$<BOOL:${TFC_HAS_ALIGN_DATA}>:-malign-data=abi>)

# A pointer's relocation takes a bit, not 24 bytes. The C library's loader must know the format too.
set(CMAKE_REQUIRED_LINK_OPTIONS LINKER:-z,pack-relative-relocs,--fatal-warnings)
check_c_source_compiles("#include <features.h>
    _Static_assert(__GLIBC_PREREQ(2, 36), \"\");
    int main(void) { return 0; }" TFC_HAS_PACKED_RELOCATIONS)
unset(CMAKE_REQUIRED_LINK_OPTIONS)
target_link_options(tfc_options INTERFACE $<$<BOOL:${TFC_HAS_PACKED_RELOCATIONS}>:LINKER:-z,pack-relative-relocs>)
