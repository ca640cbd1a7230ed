/* The cross product of vectors along the last axis. */
#include "compute/elementwise.h"

static TF_Code cross_shape(tfc_infer *c) {
    int64_t length;
    TFC_TRY(tfc_equal_operands_shape(c));
    if (c->out[0].shape.rank == 0)
        return tfc_invalid(c, "scalars have no cross product");
    return tfc_merge_dims(c, tfc_shape_dim(c->out[0].shape, -1), 3, &length);
}

/* Moves the components of each vector `places` toward its start, cyclically. */
static void rotate(const tfc_tensor *vectors, size_t places, char *to) {
    size_t size = tfc_dtype_size(vectors->dtype);
    for (size_t i = 0; i < vectors->count; i += 3) {
        memcpy(to + i * size, tfc_tensor_at(vectors, i + places), (3 - places) * size);
        memcpy(to + (i + 3 - places) * size, tfc_tensor_at(vectors, i), places * size);
    }
}

/* Component i is a[i + 1] b[i + 2] - a[i + 2] b[i + 1]. */
static TF_Code cross_run(const tfc_call *k) {
    tfc_tensor *out = k->out[0];
    char *a = tfc_scratch(k, tfc_tensor_bytes(out), 1), *b = tfc_scratch(k, tfc_tensor_bytes(out), 1);
    if (!a || !b)
        return TF_RESOURCE_EXHAUSTED;
    for (size_t places = 1; places <= 2; places++) {
        rotate(k->in[0], places, a);
        rotate(k->in[1], 3 - places, b);
        tfc_combine(tfc_arithmetic_loop(k->isa, TFC_MUL, out->dtype), out->count, a, b, places == 1 ? out->data : a);
    }
    tfc_combine(tfc_arithmetic_loop(k->isa, TFC_SUB, out->dtype), out->count, out->data, a, out->data);
    return TF_OK;
}

const tfc_op tfc_op_Cross = {.flags = TFC_OP_PURE | TFC_OP_WIDENS, .shape = cross_shape, .run = cross_run};
