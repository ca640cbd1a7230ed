/* A StableHLO module, as its portable form has it: MLIR bytecode in the VHLO dialect. The reader checks the structure,
 * and that each value is defined before it is used. What the operations mean is for its caller to check. */
#pragma once

#include "base/map.h"
#include "base/memory/region.h"
#include "tensor/tensor.h"

enum {
    TFC_HLO_MAX_RANK = 32,
    TFC_HLO_MAX_NESTING = 32, /* Of regions. */
};

typedef struct tfc_hlo_type {
    /* TFC_NO_DTYPE for a type that TensorFlow lacks, and for any that is no tensor, element or token. */
    TF_DataType dtype;
    tfc_shape shape; /* A dynamic dimension is TFC_UNKNOWN. An element or a token counts as a scalar. */
    bool is_token;
    bool is_foreign;  /* Of another dialect. */
    const char *name; /* Of an element type that TensorFlow lacks, or NULL. */
} tfc_hlo_type;

typedef enum tfc_hlo_attr_kind {
    TFC_HLO_OTHER,
    TFC_HLO_INTEGER, /* Also a boolean, or a member of an enumeration. */
    TFC_HLO_STRING,
    TFC_HLO_TENSOR,
    TFC_HLO_ARRAY,
    TFC_HLO_DICTIONARY,
} tfc_hlo_attr_kind;

typedef struct tfc_hlo_attr {
    tfc_hlo_attr_kind kind;
    int count;                         /* Of the items, in which a dictionary has names and values by turns. */
    const struct tfc_hlo_attr **items; /* They may lead back to this attribute. */
    int64_t integer;
    tfc_bytes bytes;          /* Of a string, or of a tensor as the file has it. */
    const tfc_hlo_type *type; /* Of a tensor. */
} tfc_hlo_attr;

/* A region, which has one block. The values of a function are numbered from 0, through all its regions. */
typedef struct tfc_hlo_block {
    int argument_count, first_argument, operation_count;
    const tfc_hlo_type **argument_types;
    const struct tfc_hlo_operation *operations;
} tfc_hlo_block;

typedef struct tfc_hlo_operation {
    /* For VHLO's operations, without the dialect and the version: "add". Otherwise in full: "sdy.mesh". */
    const char *name;
    int operand_count, result_count, first_result, region_count;
    int value_count; /* Of a function. */
    const int *operands;
    const tfc_hlo_type **result_types;
    const tfc_hlo_block *regions;

    /* For tfc_hlo_attribute. */
    const char *property_names;
    const tfc_hlo_attr **properties, *dictionary;
} tfc_hlo_operation;

typedef struct tfc_hlo_module {
    tfc_map functions; /* From a name to its "func" operation, which has one region. */
} tfc_hlo_module;

/* The module lives in `region`, and borrows from `bytes`. */
TFC_NODISCARD TF_Code tfc_hlo_read(tfc_bytes bytes, tfc_region *region, const tfc_hlo_module **out, TF_Status *status);

/* Both give NULL for what is absent. `dictionary` may be NULL, or of another kind. */
const tfc_hlo_attr *tfc_hlo_attribute(const tfc_hlo_operation *operation, const char *name);
const tfc_hlo_attr *tfc_hlo_entry(const tfc_hlo_attr *dictionary, const char *name);

/* The elements of a tensor attribute. Where the file has one element for them all, the result is that scalar. */
TFC_NODISCARD TF_Code tfc_hlo_tensor(const tfc_hlo_attr *attr, tfc_tensor **out, TF_Status *status);
