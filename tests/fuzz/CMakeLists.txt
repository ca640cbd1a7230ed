# What the targets need beyond this folder. tests/CMakeLists.txt has made fuzz_support and the replay test.
set(cli ${PROJECT_SOURCE_DIR}/src/cli)
target_sources(fuzz_support PRIVATE ../ops/runner/cases.c)
add_library(fuzz_npy STATIC ${cli}/npy.c ${cli}/command.c ${cli}/os.c ${cli}/print.c ${cli}/tensors.c)
target_link_libraries(fuzz_npy PRIVATE tfc_core)
target_link_libraries(fuzz_support PRIVATE fuzz_npy)
target_link_options(fuzz_support INTERFACE LINKER:--wrap=malloc,--wrap=mmap64)

# It links only under the fuzz preset.
add_executable(fuzzer EXCLUDE_FROM_ALL libfuzzer/main.c)
target_link_libraries(fuzzer PRIVATE fuzz_support)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)

if(CMAKE_C_FLAGS MATCHES "fuzzer-no-link")
    # Only the library's coverage should guide the search, and be reported.
    foreach(harness fuzzer fuzz_support support_support)
        target_compile_options(${harness} PRIVATE -fno-sanitize=fuzzer-no-link)
    endforeach()
    # With more than AddressSanitizer, the unrolled kernels take minutes to compile and slow every run.
    foreach(isa IN LISTS TFC_ISAS)
        target_compile_options(tfc_kernels_${isa} PRIVATE -fno-sanitize=undefined,fuzzer-no-link)
    endforeach()
endif()
