add_library(tfc_kernels INTERFACE)
