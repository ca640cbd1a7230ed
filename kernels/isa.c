/* Gathers the kernel families of the instruction set being compiled. */
#include "kernels/isa.h"

#include "kernels/isa_name.h"

const tfc_isa ISA(tfc_isa) = {
    .name = ISA_STRING,
};
