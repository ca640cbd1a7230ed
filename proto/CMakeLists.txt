add_library(tfc_proto INTERFACE)
