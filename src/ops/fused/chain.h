/* _Chain runs several element-wise ops as one pass, a block at a time, so that what lies between them stays in L1.
 *
 * Values are numbered: first the inputs, then the result of each step. Step i is the op ops[i], with the parameter
 * parameters[i] and a result of type types[i], on the values operands[3 i] and so on, of which those that it lacks are
 * -1. Output j is the value results[j], and the first is that of the last step. Every result has the same shape. */
#pragma once

enum { TFC_MAX_CHAIN_STEPS = 16, TFC_STEP_OPERANDS = 3 };
