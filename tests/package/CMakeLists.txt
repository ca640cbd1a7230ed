# A user's project, for scripts/try-packages. It takes libtfc from TFC_URL, from TFC_FOLDER, or as installed.
cmake_minimum_required(VERSION 3.21)
project(user LANGUAGES C)

if(TFC_URL)
    include(FetchContent)
    FetchContent_Declare(tfc GIT_REPOSITORY ${TFC_URL} GIT_TAG trial)
    FetchContent_MakeAvailable(tfc)
elseif(TFC_FOLDER)
    add_subdirectory(${TFC_FOLDER} ${CMAKE_BINARY_DIR}/_deps/tfc-build)
else()
    find_package(tfc 0.1 REQUIRED)
endif()

if(TARGET op_runner OR TARGET run_signature)
    message(FATAL_ERROR "libtfc's tests or examples came along")
endif()

add_executable(shared_user run_signature.c)
target_link_libraries(shared_user PRIVATE tfc::tfc)

add_executable(static_user run_signature.c)
target_link_libraries(static_user PRIVATE tfc::static -static)
