# The timers use TensorFlow's API alone, so compare.py runs the same binaries on either library.
foreach(timer time_eager time_model time_op)
    add_executable(${timer} ${timer}.c timing.c)
    target_link_libraries(${timer} PRIVATE support_support tfc::tfc)
endforeach()
