# Windows on x86-64, with Clang, LLD and Debian's MinGW-w64. The libraries built for it are in CMAKE_FIND_ROOT_PATH.
set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR x86_64)
set(CMAKE_C_COMPILER clang)
set(CMAKE_C_COMPILER_TARGET x86_64-w64-mingw32)
set(CMAKE_RC_COMPILER x86_64-w64-mingw32-windres)
set(CMAKE_DLLTOOL x86_64-w64-mingw32-dlltool)
set(CMAKE_STRIP x86_64-w64-mingw32-strip CACHE FILEPATH "")
set(CMAKE_CROSSCOMPILING_EMULATOR wine)

# Debian's default is msvcrt.dll, which predates C99. This picks the Universal C Runtime, as MSVC does.
set(CMAKE_C_FLAGS_INIT "-D_UCRT -D__MSVCRT_VERSION__=0xE00 -nostdlibinc -idirafter /usr/x86_64-w64-mingw32/include")
file(GLOB libgcc_folder /usr/lib/gcc/x86_64-w64-mingw32/*-win32)
foreach(kind EXE SHARED MODULE)
    set(CMAKE_${kind}_LINKER_FLAGS_INIT "-Qunused-arguments -fuse-ld=lld -static-libgcc -L${libgcc_folder}")
endforeach()
set(CMAKE_C_STANDARD_LIBRARIES "-lmingwex -lucrt" CACHE STRING "")

include(${CMAKE_CURRENT_LIST_DIR}/find_root.cmake)
