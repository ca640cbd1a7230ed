/* Questions about shapes. */
#include "tensor/shape.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/checked.h"

bool tfc_shape_is_known(tfc_shape shape) {
    for (int i = 0; i < shape.rank; i++)
        if (shape.dims[i] < 0)
            return false;
    return shape.rank >= 0;
}

bool tfc_shape_has_symbol(tfc_shape shape) {
    for (int i = 0; i < shape.rank; i++)
        if (tfc_is_symbol(shape.dims[i]))
            return true;
    return false;
}

bool tfc_shape_compatible(tfc_shape a, tfc_shape b) {
    if (a.rank != b.rank)
        return a.rank < 0 || b.rank < 0;
    for (int i = 0; i < a.rank; i++)
        if (a.dims[i] != b.dims[i] && a.dims[i] >= 0 && b.dims[i] >= 0)
            return false;
    return true;
}

int64_t tfc_shape_count(tfc_shape shape) {
    /* A zero does not excuse the other dimensions, so the product of any of a tensor's dimensions fits. */
    int64_t count = shape.rank < 0 ? TFC_UNKNOWN : 1;
    bool is_empty = false;
    for (int i = 0; i < shape.rank; i++) {
        if (shape.dims[i] == 0)
            is_empty = true;
        else if (shape.dims[i] < 0 || !tfc_checked_mul(count, shape.dims[i], &count))
            return TFC_UNKNOWN;
    }
    return is_empty ? 0 : count;
}

tfc_shape_text tfc_shape_text_of(tfc_shape shape) {
    if (shape.rank < 0)
        return (tfc_shape_text){"<unknown>"};
    tfc_shape_text result = {"["};
    char *end = result.text + 1, *limit = result.text + sizeof result.text;
    int i = 0;
    for (; i < shape.rank && limit - end > (int)sizeof ",-9223372036854775808,...]"; i++) {
        if (i > 0)
            *end++ = ',';
        if (shape.dims[i] == TFC_UNKNOWN || tfc_is_symbol(shape.dims[i]))
            *end++ = '?';
        else
            end += snprintf(end, (size_t)(limit - end), "%" PRId64, shape.dims[i]);
    }
    (void)snprintf(end, (size_t)(limit - end), "%s", i < shape.rank ? ",...]" : "]");
    return result;
}
