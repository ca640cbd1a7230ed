add_executable(classify_digit classify_digit.c)
target_link_libraries(classify_digit PRIVATE tfc::tfc tfc_options)
