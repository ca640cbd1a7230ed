/* The read that a plan puts between a reference and an op that takes a value. */
#include "op/op.h"
#include "tensor/variable.h"

/* The old tables, queues and stacks call their handles references to strings: a container and a name. */
static TF_Code spell_handle(const tfc_call *k) {
    const tfc_resource *resource = *(tfc_resource *const *)k->in[0]->data;
    const char *container = *resource->container ? resource->container : "localhost";
    TFC_TRY(tfc_new_output(k, 0, TFC_SHAPE(2)));
    TFC_TRY(tfc_string_assign(tfc_tensor_at(k->out[0], 0), tfc_bytes_of(container), k->status));
    return tfc_string_assign(tfc_tensor_at(k->out[0], 1), tfc_bytes_of(resource->name), k->status);
}

static TF_Code read_ref_run(const tfc_call *k) {
    tfc_variable *variable = tfc_variable_of(k->in[0]);
    if (!variable && k->in[0]->dtype == TF_RESOURCE && k->out_facts[0].dtype == TF_STRING)
        return spell_handle(k);
    if (!variable)
        return tfc_share_output(k, 0, k->in[0]);

    TFC_TRY(tfc_variable_read(variable, &k->out[0], k->status));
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
