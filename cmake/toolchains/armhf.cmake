# 32-bit Arm Linux, with Debian's or Ubuntu's gcc-arm-linux-gnueabihf.
set(CMAKE_SYSTEM_PROCESSOR arm)
set(CMAKE_C_COMPILER arm-linux-gnueabihf-gcc)
include(${CMAKE_CURRENT_LIST_DIR}/cross.cmake)
