#include "random_data.h"

#include <math.h>

enum { SPOILED_PLACES = 2, PIXELS_IN_RUN = 40 };

/* From -2 to 2, with every digit in use. */
static float ordinary(chooser *c) {
    return (float)(choose(c, 1 << 30) / 0x1p28 - 2);
}

/* Puts one of the values into a few elements, or into all the channels of a few pixels. */
static void spoil(chooser *c, float *x, size_t count, size_t channels, const float values[3]) {
    for (int i = 0; i < SPOILED_PLACES && count > 0; i++) {
        const size_t width = one_in(c, 2) ? channels : 1, first = width * (size_t)choose(c, (int)(count / width));
        const float value = values[choose(c, 3)];
        for (size_t j = first; j < first + width; j++)
            x[j] = value;
    }
}

TF_Tensor *random_input(chooser *c, data_kind kind, const test_shape *shape) {
    static const float offsets[] = {1e3F, 1e6F, 1.7e9F};
    TF_Tensor *tensor = tensor_new(type_of(TF_FLOAT), shape);
    float *x = TF_TensorData(tensor);
    const size_t count = tensor_count(tensor), channels = (size_t)shape->dims[shape->rank - 1];
    const float offset = CHOOSE_FROM(c, offsets);
    bool is_hole = false;
    for (size_t i = 0; i < count; i++) {
        if (i % channels == 0 && one_in(c, PIXELS_IN_RUN))
            is_hole = !is_hole;
        switch (kind) {
        case DATA_OFFSET:
            x[i] = offset * (1 + 1e-6F * ordinary(c));
            break;
        case DATA_MASK:
            x[i] = is_hole || one_in(c, 3) ? 0 : 1;
            break;
        case DATA_INTEGERS:
            x[i] = (float)(choose(c, 9) - 4);
            break;
        default:
            x[i] = ordinary(c) * (kind == DATA_TINY ? 1e-20F : kind == DATA_HUGE ? 1e16F : 1);
        }
    }
    if (kind == DATA_OUTLIERS)
        spoil(c, x, count, channels, (const float[]){1e4F, -1e7F, 1e20F});
    if (kind == DATA_NOT_FINITE)
        spoil(c, x, count, channels, (const float[]){NAN, INFINITY, -INFINITY});
    return tensor;
}

const char *random_filter_elements(chooser *c) {
    static const char *const hard[] = {"{1}", "{1,-1}", "{1,0,-1,2,0,0,-2}", "{0~1}", "{-1e-25~1e-25}", "{-1e20~1e20}"};
    return one_in(c, 2) ? "{-0.3~0.3}" : CHOOSE_FROM(c, hard);
}

const char *random_operand_elements(chooser *c) {
    static const char *const hard[] = {"{1}",    "{-1}",    "{0}",    "{3}",       "{9}",       "{60}",
                                       "{1e-8}", "{1e-25}", "{1e20}", "{1e9~2e9}", "{1e6~1e7}", "{-1e-3~1e-3}"};
    return one_in(c, 2) ? "{-2~2}" : CHOOSE_FROM(c, hard);
}
