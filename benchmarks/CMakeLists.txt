# All timers but time_lengths use TensorFlow's API alone, so the scripts run the same binaries on either library.
foreach(timer time_cases time_eager time_lengths time_model time_op)
    add_executable(${timer} ${timer}.c timing.c)
    target_link_libraries(${timer} PRIVATE support_support tfc::tfc)
endforeach()
target_sources(time_cases PRIVATE ${PROJECT_SOURCE_DIR}/tests/ops/runner/eager.c)

add_executable(list_cases list_cases.c ${PROJECT_SOURCE_DIR}/tests/ops/runner/cases.c)
target_link_libraries(list_cases PRIVATE support_support tfc::tfc)
