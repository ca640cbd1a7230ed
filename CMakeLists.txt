cmake_minimum_required(VERSION 3.21)
project(tfc VERSION 0.1.0 DESCRIPTION "TensorFlow's C API for CPU and embedded inference" LANGUAGES C)

option(TFC_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(TFC_WERROR "Treat warnings as errors" OFF)
set(TFC_SANITIZE "" CACHE STRING "Sanitizers to build with, as for -fsanitize=")
set(TFC_REFERENCE_LIBRARY "" CACHE FILEPATH "Build only the API tests and the op runner, on this libtensorflow")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()

find_package(Threads REQUIRED)
include(cmake/CompileOptions.cmake)

if(NOT TFC_REFERENCE_LIBRARY)
    add_subdirectory(kernels)
    add_subdirectory(proto)
    add_subdirectory(src)
endif()

if(PROJECT_IS_TOP_LEVEL AND NOT TFC_REFERENCE_LIBRARY)
    add_subdirectory(examples)
endif()

if(TFC_BUILD_TESTS)
    enable_testing()
    add_subdirectory(tests)
    if(NOT TFC_REFERENCE_LIBRARY)
        add_subdirectory(benchmarks)
    endif()
endif()
