foreach(example classify_digit fit_line run_signature stream_audio train_circle)
    add_executable(${example} ${example}.c)
    target_link_libraries(${example} PRIVATE tfc::tfc tfc_options)
endforeach()
