/* The read that a plan puts between a reference and an op that takes a value. */
#include "graph/op.h"
#include "tensor/variable.h"

static TF_Code read_ref_run(const tfc_call *k) {
    /* The old tables, stacks and arrays call their handles references to strings. */
    tfc_variable *variable = tfc_variable_of(k->in[0]);
    if (!variable)
        return tfc_share_output(k, 0, k->in[0]);

    k->out[0] = tfc_variable_read(variable, NULL);
    if (!k->out[0])
        return tfc_fail(k->status, TF_FAILED_PRECONDITION, "variable '%s' is read before it is initialised",
                        variable->resource.name);
    if (k->out[0]->dtype != k->out_facts[0].dtype)
        return tfc_invalid(k, "variable '%s' holds %s, not %s", variable->resource.name,
                           tfc_dtype_name(k->out[0]->dtype), tfc_dtype_name(k->out_facts[0].dtype));
    return TF_OK;
}

const tfc_op tfc_op__ReadRef = {
    .flags = TFC_OP_MAKES_OUTPUTS | TFC_OP_ONLY_READS,
    .run = read_ref_run,
    .signature = "_ReadRef(ref: ref T) -> (value: T) {T: type}",
};
