# macOS on x86-64.
set(CMAKE_SYSTEM_PROCESSOR x86_64)
include(${CMAKE_CURRENT_LIST_DIR}/macos.cmake)
# zig turns off by name each feature that its baseline lacks, so AVX-512 and SSE4.2 would not imply these two. Neither
# lets the compiler choose an instruction by itself.
string(APPEND CMAKE_C_FLAGS_INIT " -mevex512 -mcrc32")
