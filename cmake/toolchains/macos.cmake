# What the macOS toolchains share. They need zig on the PATH, and the libraries built for them in CMAKE_FIND_ROOT_PATH.
set(CMAKE_SYSTEM_NAME Darwin)
set(CMAKE_SYSTEM_VERSION 20.1.0)
set(CMAKE_SIZEOF_VOID_P 8) # CMake cannot ask: zig refuses a linker option of its probe.
set(CMAKE_C_COMPILER zig cc -target ${CMAKE_SYSTEM_PROCESSOR}-macos.11.0)
# zig would add UndefinedBehaviorSanitizer to unoptimised code, and debugging information to all.
set(CMAKE_C_FLAGS_INIT "-fno-sanitize=undefined -g0")
foreach(kind CREATE APPEND)
    set(CMAKE_C_ARCHIVE_${kind} "zig ar --format=darwin qcs <TARGET> <OBJECTS>")
endforeach()
set(CMAKE_C_ARCHIVE_FINISH "")
# No library's name is changed after it is linked, but CMake insists on a tool for that.
set(CMAKE_INSTALL_NAME_TOOL false CACHE FILEPATH "")
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)

include(${CMAKE_CURRENT_LIST_DIR}/find_root.cmake)
