/* StringToNumber. */
#include "compute/element_text.h"
#include "compute/strings.h"

static TF_Code to_number_run(const tfc_call *k) {
    for (size_t i = 0; i < k->in[0]->count; i++)
        TFC_TRY(tfc_parse_element(tfc_string_at(k->in[0], i), k->out[0], i, k->status));
    return TF_OK;
}

const tfc_op tfc_op_StringToNumber = {.flags = TFC_OP_PURE, .shape = tfc_unchanged_shape, .run = to_number_run};
