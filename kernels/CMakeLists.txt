# tfc_kernels: each source in this folder is compiled once per instruction set, and those in dispatch/ only once.
option(TFC_EMULATE_AVX512 "For testing: build the AVX-512 kernels from plain C, so that any x86-64 CPU runs them" OFF)

file(GLOB_RECURSE per_isa_sources CONFIGURE_DEPENDS *.c)
file(GLOB dispatch_sources CONFIGURE_DEPENDS dispatch/*.c)
list(REMOVE_ITEM per_isa_sources ${dispatch_sources})

# GCC would copy whole tiles to save a branch.
set_source_files_properties(integer/multiply.c types/bfloat16_dot_product.c types/double_product.c types/half_product.c
    PROPERTIES COMPILE_OPTIONS
    "$<$<AND:$<C_COMPILER_ID:GNU>,$<CONFIG:Release>>:-O2$<SEMICOLON>-fno-thread-jumps>")

# On x86, GCC interleaves independent arithmetic only when asked to.
set_source_files_properties(types/double_loops.c PROPERTIES COMPILE_OPTIONS
    "$<$<AND:$<C_COMPILER_ID:GNU>,$<CONFIG:Release>>:-fschedule-insns$<SEMICOLON>-fsched-pressure>")

function(tfc_add_isa name sources)
    add_library(tfc_kernels_${name} OBJECT EXCLUDE_FROM_ALL ${sources})
    target_include_directories(tfc_kernels_${name} PUBLIC ${PROJECT_SOURCE_DIR})
    target_link_libraries(tfc_kernels_${name} PRIVATE tfc_options)
    target_compile_definitions(tfc_kernels_${name} PRIVATE TFC_ISA_NAME=${name})
    target_compile_options(tfc_kernels_${name} PRIVATE ${ARGN})
endfunction()

add_library(tfc_kernels STATIC ${dispatch_sources})
target_include_directories(tfc_kernels PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(tfc_kernels PRIVATE tfc_options Threads::Threads ${CMAKE_DL_LIBS} m)

# The portable vectors, as many and as wide as AVX-512's: the same tiles and tails on any CPU.
set(emulate_avx512 -DTFC_VEC_WIDE -Wno-psabi -O1)

# GCC would keep addresses in vector registers, where they wait behind the arithmetic.
set(no_vector_spills "$<$<C_COMPILER_ID:GNU>:-mtune-ctrl=^inter_unit_moves_to_vec$<COMMA>^inter_unit_moves_from_vec>")
# It would keep them in mask registers too, unless one of those is withheld.
set(no_mask_spills "$<$<C_COMPILER_ID:GNU>:-ffixed-k0>")
set(portable_flags "")
set(neon_flags -DTFC_VEC_NEON)
set(avx2_flags -DTFC_VEC_AVX2 -mavx2 -mfma -mf16c ${no_vector_spills})
set(avx512_flags -DTFC_VEC_AVX512 -mavx512f -mavx512vl -mavx512bw -mavx512dq -mfma -mf16c ${no_vector_spills}
    ${no_mask_spills})
if(TFC_EMULATE_AVX512)
    target_compile_definitions(tfc_kernels PRIVATE TFC_EMULATE_AVX512)
    set(avx512_flags ${emulate_avx512})
endif()

set(possible portable)
if(CMAKE_SIZEOF_VOID_P EQUAL 8 AND CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
    list(APPEND possible avx2 avx512)
elseif(CMAKE_SIZEOF_VOID_P EQUAL 8 AND CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
    list(APPEND possible neon)
endif()
set(TFC_ISAS "${possible}" CACHE STRING "The instruction sets to build kernels for")
if(NOT TFC_ISAS)
    message(FATAL_ERROR "TFC_ISAS is empty. This target has: ${possible}")
endif()

function(tfc_build_in name sources)
    tfc_add_isa(${name} "${sources}" ${ARGN})
    target_sources(tfc_kernels PRIVATE $<TARGET_OBJECTS:tfc_kernels_${name}>)
    target_compile_definitions(tfc_kernels PRIVATE TFC_KERNELS_${name})
endfunction()

foreach(isa IN LISTS TFC_ISAS)
    if(NOT isa IN_LIST possible)
        message(FATAL_ERROR "TFC_ISAS names '${isa}', but this target has only: ${possible}")
    endif()
    tfc_build_in(${isa} "${per_isa_sources}" ${${isa}_flags})
endforeach()

# Beside AVX2, few CPUs run the portable kernels, so the largest of the special cases are not worth their room.
if("avx2" IN_LIST TFC_ISAS)
    set_source_files_properties(conv/strip.c conv/window.c PROPERTIES COMPILE_OPTIONS
        "$<$<AND:$<CONFIG:Release>,$<STREQUAL:$<TARGET_PROPERTY:NAME>,tfc_kernels_portable>>:-Os>")
endif()

# Only the sources in FOLDER are compiled again for an extension of an instruction set.
function(tfc_add_extension name isa folder)
    file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.c)
    if(isa IN_LIST TFC_ISAS)
        tfc_build_in(${name} "${sources}" ${${isa}_flags} -DTFC_BASE_ISA_NAME=${isa} ${ARGN})
    endif()
endfunction()

if(APPLE) # Its compilers, zig among them, share no other spelling.
    tfc_add_extension(neon_dot neon integer -DTFC_VEC_DOT "SHELL:-Xclang -target-feature -Xclang +dotprod")
else()
    tfc_add_extension(neon_dot neon integer -DTFC_VEC_DOT -march=armv8.2-a+dotprod)
endif()
tfc_add_extension(avx2_vnni avx2 integer -DTFC_VEC_DOT -mavxvnni)
if(NOT TFC_EMULATE_AVX512)
    tfc_add_extension(avx512_vnni avx512 integer -DTFC_VEC_DOT -mavx512vnni)
endif()

# Only the kernel tests link this one.
if("avx512" IN_LIST TFC_ISAS)
    tfc_add_isa(wide "${per_isa_sources}" ${emulate_avx512})
    target_compile_definitions(tfc_kernels_wide INTERFACE TFC_KERNELS_wide)
endif()
