/* Ops on the bits of integers. */
#include "compute/elementwise.h"

#define TFC_TEMPLATE "ops/math/bitwise.inc"
#define TFC_KINDS TFC_INTEGERS
#include "tensor/each_type.h"

const tfc_op tfc_op_BitwiseAnd = {TFC_ELEMENTWISE(.loops = TFC_LOOPS(TFC_BY_INTEGER_WIDTH(bit_and)))};
const tfc_op tfc_op_BitwiseOr = {TFC_ELEMENTWISE(.loops = TFC_LOOPS(TFC_BY_INTEGER_WIDTH(bit_or)))};
const tfc_op tfc_op_BitwiseXor = {TFC_ELEMENTWISE(.loops = TFC_LOOPS(TFC_BY_INTEGER_WIDTH(bit_xor)))};
const tfc_op tfc_op_Invert = {TFC_ELEMENTWISE(.loops = TFC_LOOPS(TFC_BY_INTEGER_WIDTH(invert)))};
const tfc_op tfc_op_LeftShift = {TFC_ELEMENTWISE(.loops = TFC_LOOPS(TFC_BY_INTEGERS(shift_left)))};
const tfc_op tfc_op_RightShift = {TFC_ELEMENTWISE(.loops = TFC_LOOPS(TFC_BY_INTEGERS(shift_right)))};
const tfc_op tfc_op_PopulationCount = {TFC_ELEMENTWISE(.loops = TFC_LOOPS(TFC_BY_INTEGER_WIDTH(count_ones)))};
