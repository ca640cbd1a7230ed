/* Ops that stand for a function of other ops, which they define themselves. */
#pragma once

#include "ir/library.h"
#include "op/op.h"

/* A use of such an op. One with TFC_OP_NEEDS_PLAN goes by its attributes alone, and is inlined as a call. Any other
 * needs facts about its inputs: a rule inlines it once there are enough, and otherwise its kernel calls the function.
 */
typedef struct tfc_defined_use {
    tfc_library *library;
    const tfc_op *op;
    tfc_attrs attrs;
    int input_count;
    const tfc_fact *inputs;
} tfc_defined_use;

typedef struct tfc_function_name {
    char text[48];
} tfc_function_name;

/* What the `data` of an op with TFC_OP_DEFINES_FUNCTION starts with. */
typedef struct tfc_definer {
    TF_Code (*define)(const tfc_defined_use *use, tfc_function_name *name, TF_Status *status);
} tfc_definer;

/* Names a private function that takes the op's inputs, and adds it to the library if it is new. */
TFC_NODISCARD static inline TF_Code tfc_define_function(const tfc_defined_use *use, tfc_function_name *name,
                                                        TF_Status *status) {
    return ((const tfc_definer *)use->op->data)->define(use, name, status);
}
