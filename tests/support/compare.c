/* Compares tensors, to the tolerance of their type. */
#include "support/compare.h"

#include <math.h>
#include <string.h>

bool shapes_equal(const test_shape *a, const test_shape *b) {
    return a->rank == b->rank && (a->rank < 0 || memcmp(a->dims, b->dims, (size_t)a->rank * sizeof *a->dims) == 0);
}

double tensor_peak(const TF_Tensor *tensor) {
    double peak = 0;
    if (TF_TensorType(tensor) == TF_STRING)
        return peak;
    for (size_t i = 0, count = tensor_count(tensor); i < count; i++) {
        const element x = element_at(tensor, i);
        const double magnitude = (double)hypotl(x.re, x.im);
        peak = isfinite(magnitude) ? fmax(peak, magnitude) : peak;
    }
    return peak;
}

long double tolerance_for(const element_type *type, comparison how, double peak, element want) {
    const long double magnitude = hypotl(isfinite(want.re) ? want.re : 0, isfinite(want.im) ? want.im : 0);
    return how == COMPARE_EXACT ? 0 : type->rtol * (magnitude + (how == COMPARE_POINTWISE ? 0.1 : fmax(peak, 0.1)));
}

static long double distance(long double a, long double b) {
    return a == b || (isnan(a) && isnan(b)) ? 0 : a - b;
}

static bool element_matches(const TF_Tensor *got, const TF_Tensor *want, size_t i, comparison how, double peak) {
    const element_type *type = type_of(TF_TensorType(want));
    if (type->class == CLASS_STRING) {
        size_t got_size, want_size;
        const char *a = string_at(got, i, &got_size), *b = string_at(want, i, &want_size);
        return got_size == want_size && (!got_size || memcmp(a, b, got_size) == 0);
    }
    element a = element_at(got, i), b = element_at(want, i);
    if (how == COMPARE_MAGNITUDE) {
        a = (element){hypotl(a.re, a.im)};
        b = (element){hypotl(b.re, b.im)};
    }
    return hypotl(distance(a.re, b.re), distance(a.im, b.im)) <= tolerance_for(type, how, peak, b);
}

bool layout_matches(const TF_Tensor *got, const element_type *type, const test_shape *shape, FILE *why) {
    const test_shape got_shape = tensor_shape(got);
    if (TF_TensorType(got) == type->dtype && shapes_equal(&got_shape, shape))
        return true;
    fprintf(why, "got %s", type_of(TF_TensorType(got))->name);
    print_shape(why, &got_shape);
    fprintf(why, ", want %s", type->name);
    print_shape(why, shape);
    return false;
}

bool elements_match(const TF_Tensor *got, const TF_Tensor *want, comparison how, double peak, FILE *why) {
    for (size_t i = 0, count = how == COMPARE_SHAPE ? 0 : tensor_count(want); i < count; i++) {
        if (element_matches(got, want, i, how, peak))
            continue;
        fprintf(why, "element %zu is ", i);
        print_element(why, got, i);
        fputs(", want ", why);
        print_element(why, want, i);
        return false;
    }
    return true;
}

bool tensors_match(const TF_Tensor *got, const TF_Tensor *want, comparison how, FILE *why) {
    const test_shape shape = tensor_shape(want);
    return layout_matches(got, type_of(TF_TensorType(want)), &shape, why) &&
           elements_match(got, want, how, tensor_peak(want), why);
}
