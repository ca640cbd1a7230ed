/* Small inputs of array ops. */
#include "compute/arguments.h"

#include <inttypes.h>

#include "base/limits.h"

TF_Code tfc_require_scalar_like(tfc_infer *c, int input) {
    const tfc_shape shape = tfc_input_shape(c, input);
    if (!c->trusts_declarations && tfc_shape_compatible(shape, TFC_SHAPE(1)))
        return TF_OK;
    return tfc_require_rank(c, input, 0);
}

TF_Code tfc_input_axis(tfc_infer *c, int input, int rank, int *axis) {
    int64_t value;
    bool known;
    TFC_TRY(tfc_require_scalar_like(c, input));
    TFC_TRY(tfc_input_int(c, input, &value, &known));
    *axis = rank == 1 ? 0 : TFC_UNKNOWN;
    return known && rank >= 0 ? tfc_resolve_axis(value, rank, axis, c->status) : TF_OK;
}

bool tfc_is_scalar_for_vector(const tfc_infer *c, int input) {
    return !c->trusts_declarations && tfc_input_shape(c, input).rank == 0;
}

TF_Code tfc_input_with_entries(tfc_infer *c, int64_t length, tfc_shape *out) {
    *out = tfc_input_shape(c, 0);
    if (length > TFC_MAX_RANK)
        return tfc_invalid(c, "%" PRId64 " entries are more than any tensor has dimensions", length);
    return length < 0 ? TF_OK : tfc_input_with_rank(c, 0, (int)length, out);
}
