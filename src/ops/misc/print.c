/* PrintV2. */
#include "base/log.h"
#include "op/op.h"

static TF_Code print_shape(tfc_infer *c) {
    return tfc_require_rank(c, 0, 0);
}

/* To the host's log listeners, whichever stream the node names. */
static TF_Code print_run(const tfc_call *k) {
    if (!tfc_log_is_heard())
        return TF_OK;
    const char *line =
        tfc_region_printf(k->scratch, "%.*s%s", (int)TFC_MIN(TF_TString_GetSize(k->in[0]->data), INT32_MAX),
                          TF_TString_GetDataPointer(k->in[0]->data), tfc_attr_string(k->attrs, "end").data);
    if (!line)
        return tfc_out_of_memory(k->status);
    tfc_log(line);
    return TF_OK;
}

const tfc_op tfc_op_PrintV2 = {.shape = print_shape, .run = print_run};
