# Tests are found by their file names, as README.md describes, so a new one needs no line here.

find_library(CMOCKA_LIBRARY cmocka REQUIRED)

add_library(test_options INTERFACE)
target_include_directories(test_options INTERFACE ${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(test_options INTERFACE
    TFC_SOURCE_DIR="${PROJECT_SOURCE_DIR}" TFC_BINARY_DIR="${PROJECT_BINARY_DIR}")
target_compile_options(test_options INTERFACE $<$<CONFIG:Release>:-O1>)
target_link_libraries(test_options INTERFACE tfc_options ${CMOCKA_LIBRARY} Threads::Threads m)

if(TFC_REFERENCE_LIBRARY)
    set(public_library ${TFC_REFERENCE_LIBRARY})
    set(environment TF_ENABLE_ONEDNN_OPTS=0 TF_CPP_MIN_LOG_LEVEL=3)
    set(test_pattern api/*_test.c)
    # Its own dependencies are found when it is loaded, and the linker is slow to read them.
    target_link_options(test_options INTERFACE LINKER:--allow-shlib-undefined)
    target_compile_definitions(test_options INTERFACE TFC_ON_REFERENCE)
else()
    set(public_library tfc)
    set(environment "")
    set(test_pattern */*_test.c)
endif()

function(tfc_add_test name)
    add_test(NAME ${name} COMMAND ${ARGN})
    set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 600)
endfunction()

# Makes FOLDER_support, once, from the folder's C files that are not tests. Further arguments are what it links.
function(tfc_add_support folder)
    if(TARGET ${folder}_support)
        return()
    endif()
    file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.c)
    list(FILTER sources EXCLUDE REGEX "_test\\.c$")
    if(sources)
        add_library(${folder}_support STATIC ${sources})
        target_link_libraries(${folder}_support PUBLIC ${ARGN})
    else()
        add_library(${folder}_support INTERFACE)
        target_link_libraries(${folder}_support INTERFACE ${ARGN})
    endif()
endfunction()

tfc_add_support(support test_options)

# FOLDER/NAME_test.c is the target FOLDER_NAME_test and the test FOLDER/NAME.
file(GLOB programs CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${test_pattern})
foreach(program IN LISTS programs)
    cmake_path(GET program PARENT_PATH folder)
    cmake_path(GET program STEM stem)
    if(folder STREQUAL "api")
        tfc_add_support(${folder} support_support ${public_library})
    else()
        tfc_add_support(${folder} support_support tfc_core)
    endif()
    add_executable(${folder}_${stem} ${program})
    target_link_libraries(${folder}_${stem} PRIVATE ${folder}_support)
    string(REGEX REPLACE "_test\\.c$" "" name ${program})
    tfc_add_test(${name} ${folder}_${stem})
endforeach()

# FOLDER/NAME_test.sh is given the build folder.
if(NOT TFC_REFERENCE_LIBRARY)
    file(GLOB scripts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*_test.sh)
    foreach(script IN LISTS scripts)
        string(REGEX REPLACE "_test\\.sh$" "" name ${script})
        tfc_add_test(${name} sh ${CMAKE_CURRENT_SOURCE_DIR}/${script} ${PROJECT_BINARY_DIR})
    endforeach()
endif()

file(GLOB runner_sources CONFIGURE_DEPENDS ops/runner/*.c)
add_executable(op_runner ${runner_sources})
target_link_libraries(op_runner PRIVATE support_support ${public_library})

# Until the library has the eager API.
if(NOT TFC_REFERENCE_LIBRARY)
    set_source_files_properties(ops/runner/eager.c PROPERTIES HEADER_FILE_ONLY ON)
    target_compile_definitions(op_runner PRIVATE WITHOUT_EAGER)
endif()

# ops/cases/NAME.txt is the test ops/NAME, on the CPU's widest kernels, and ops/NAME/ISA on each narrower set.
set(narrower_isas "")
if(NOT TFC_REFERENCE_LIBRARY)
    list(APPEND narrower_isas portable)
    if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
        list(APPEND narrower_isas avx2)
    endif()
endif()
file(GLOB case_files CONFIGURE_DEPENDS ops/cases/*.txt)
foreach(case_file IN LISTS case_files)
    cmake_path(GET case_file STEM name)
    tfc_add_test(ops/${name} op_runner ${case_file})
    foreach(isa IN LISTS narrower_isas)
        tfc_add_test(ops/${name}/${isa} op_runner ${case_file})
        set_property(TEST ops/${name}/${isa} APPEND PROPERTY ENVIRONMENT TFC_ISA=${isa})
    endforeach()
endforeach()
