# TensorFlow's names go into a folder of their own, from which users copy them beside their program.
install(TARGETS tfc_as_tensorflow RUNTIME DESTINATION compat ARCHIVE DESTINATION compat)
