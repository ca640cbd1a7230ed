/* A list that only grows at its head. It is searched only for names that the built-in tables lack. */
#include "ir/custom_ops.h"

static _Atomic(const tfc_custom_op *) newest;

const tfc_custom_op *tfc_newest_custom_op(void) {
    return atomic_load(&newest);
}

static const tfc_custom_op *find_from(const tfc_custom_op *op, const char *name) {
    while (op && strcmp(op->name, name) != 0)
        op = op->older;
    return op;
}

const tfc_custom_op *tfc_custom_op_find(const char *name) {
    return find_from(tfc_newest_custom_op(), name);
}

bool tfc_custom_op_add(tfc_custom_op *op) {
    op->older = tfc_newest_custom_op();
    while (!find_from(op->older, op->name))
        if (atomic_compare_exchange_strong(&newest, &op->older, op))
            return true;
    return false;
}
