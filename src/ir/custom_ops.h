/* The ops that clients add at run time. They stay for the life of the process, and looking one up takes no lock. */
#pragma once

#include "ir/op_def.h"

typedef struct tfc_custom_op {
    const char *name;
    const tfc_op_def *def; /* NULL where the signature is TensorFlow's, and only the kernel is the client's. */
    const char *text;      /* The signature on one line. */
    const struct tfc_op *op;
    const struct tfc_custom_op *older;
} tfc_custom_op;

/* The head of the list, or NULL. */
const tfc_custom_op *tfc_newest_custom_op(void);
/* NULL if absent. */
const tfc_custom_op *tfc_custom_op_find(const char *name);
/* False if there is one of that name already. Otherwise `op` must never change or end. */
bool tfc_custom_op_add(tfc_custom_op *op);
