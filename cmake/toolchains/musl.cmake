# This machine's CPU with musl, through musl-tools. The libraries built for musl are in CMAKE_FIND_ROOT_PATH.
set(CMAKE_C_COMPILER musl-gcc)
include(${CMAKE_CURRENT_LIST_DIR}/find_root.cmake)
