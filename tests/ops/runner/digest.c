/* Writes a result compactly, and holds a tensor against what was written. */
#include "digest.h"

#include <inttypes.h>
#include <math.h>

#include "support/must.h"

enum { WHOLE_LIMIT = 24, SAMPLE_COUNT = 5, SUM_COUNT = 3 };

typedef struct {
    uint32_t hash;          /* Of all that must match exactly: for inexact floats, where the NaNs and infinities are. */
    double sums[SUM_COUNT]; /* Of the other values, with pseudo-random signs. */
    double slack;           /* How far a sum may stray if each element is within its tolerance. */
} digest;

/* A number that is `magnitude` times two to the `power` has one hash, however it is spelled. */
static uint64_t hash_finite(uint64_t state, bool is_negative, uint64_t magnitude, int power) {
    const int shift = magnitude ? __builtin_clzll(magnitude) : 0, exponent = magnitude ? 64 - shift + power : 0;
    return hash_mix(hash_mix(state, magnitude << shift), (uint64_t)exponent * 2 + is_negative);
}

static uint64_t hash_number(uint64_t state, long double x) {
    if (!isfinite(x))
        return hash_mix(state, isnan(x) ? 1 : x > 0 ? 2 : 3);
    int exponent;
    const uint64_t significand = (uint64_t)ldexpl(frexpl(fabsl(x), &exponent), 64);
    return hash_finite(state, x < 0, significand, exponent - 64);
}

static bool is_inexact(const element_type *type, comparison how) {
    return type->rtol != 0 && how != COMPARE_EXACT;
}

static digest digest_of(const TF_Tensor *tensor, comparison how, double peak) {
    const element_type *type = type_of(TF_TensorType(tensor));
    long double sums[SUM_COUNT] = {0}, squared_tolerance = 0;
    uint64_t hash = 0;
    for (size_t i = 0, count = tensor_count(tensor); i < count; i++) {
        if (type->class == CLASS_STRING) {
            size_t size;
            const char *bytes = string_at(tensor, i, &size);
            hash = hash_bytes(hash, bytes, size);
            continue;
        }
        if (type->rtol == 0 && type->size == sizeof(uint64_t) && how != COMPARE_MAGNITUDE) {
            /* A long double may have too few bits for these. */
            const uint64_t bits = ((const uint64_t *)TF_TensorData(tensor))[i];
            const bool is_negative = type->class == CLASS_SIGNED && bits >> 63;
            hash = hash_number(hash_finite(hash, is_negative, is_negative ? -bits : bits, 0), 0);
            continue;
        }
        const element x = element_at(tensor, i);
        const long double parts[] = {how == COMPARE_MAGNITUDE ? hypotl(x.re, x.im) : x.re,
                                     how == COMPARE_MAGNITUDE ? 0 : x.im};
        const long double tolerance = tolerance_for(type, how, peak, x);
        squared_tolerance += tolerance * tolerance;
        for (size_t part = 0; part < 2; part++) {
            const bool summed = is_inexact(type, how) && isfinite(parts[part]);
            const uint64_t signs = hash_mix(part, i);
            hash = hash_number(hash, summed ? 0 : parts[part]);
            for (size_t k = 0; k < SUM_COUNT && summed; k++)
                sums[k] += signs >> k & 1 ? parts[part] : -parts[part];
        }
    }
    /* Errors under random signs add in quadrature. */
    digest d = {.hash = (uint32_t)hash, .slack = (double)(2 * sqrtl(squared_tolerance))};
    for (size_t k = 0; k < SUM_COUNT; k++)
        d.sums[k] = (double)sums[k];
    return d;
}

/* Evenly spaced, from the first element to the last. */
static TF_Tensor *samples_of(const TF_Tensor *tensor) {
    TF_Tensor *samples = tensor_new(type_of(TF_TensorType(tensor)), &(test_shape){1, {SAMPLE_COUNT}});
    for (size_t i = 0; i < SAMPLE_COUNT; i++)
        tensor_copy_element(samples, i, tensor, i * (tensor_count(tensor) - 1) / (SAMPLE_COUNT - 1));
    return samples;
}

static void write_summary(FILE *out, const TF_Tensor *tensor, comparison how) {
    const element_type *type = type_of(TF_TensorType(tensor));
    const double peak = tensor_peak(tensor);
    const digest d = digest_of(tensor, how, peak);
    TF_Tensor *samples = samples_of(tensor);
    fputs(" samples=", out);
    print_tensor(out, samples);
    TF_DeleteTensor(samples);
    fprintf(out, " hash=%" PRIu32, d.hash);
    if (!is_inexact(type, how))
        return;
    const int digits = 4 - (int)log10(type->rtol);
    fprintf(out, " peak=%.3g sums=[", peak);
    for (size_t k = 0; k < SUM_COUNT; k++)
        fprintf(out, "%.*g%c", digits, d.sums[k], k + 1 < SUM_COUNT ? ',' : ']');
}

void digest_write(FILE *out, const TF_Tensor *tensor, comparison how) {
    if (how != COMPARE_SHAPE && tensor_count(tensor) <= WHOLE_LIMIT) {
        print_tensor(out, tensor);
        return;
    }
    const test_shape shape = tensor_shape(tensor);
    fprintf(out, "(%s ", type_of(TF_TensorType(tensor))->name);
    print_shape(out, &shape);
    if (how != COMPARE_SHAPE)
        write_summary(out, tensor, how);
    fputc(')', out);
}

static bool summary_matches(const TF_Tensor *got, const term *recorded, comparison how, FILE *why) {
    const term *samples = term_find(recorded, "samples"), *hash = term_find(recorded, "hash");
    const term *peak_term = term_find(recorded, "peak"), *sums = term_find(recorded, "sums");
    if (!samples || !hash)
        die("the recorded result has no elements: record it again");
    const double peak = peak_term ? (double)peak_term->number.re : 0;
    TF_Tensor *got_samples = samples_of(got), *want_samples = tensor_from_term(samples);
    const bool samples_match = elements_match(got_samples, want_samples, how, peak, why);
    TF_DeleteTensor(got_samples);
    TF_DeleteTensor(want_samples);
    if (!samples_match) {
        fputs(" among the samples", why);
        return false;
    }
    const digest d = digest_of(got, how, peak);
    bool same = d.hash == hash->number.re;
    for (size_t k = 0; sums && k < SUM_COUNT && k < sums->count; k++)
        same &= !(fabsl(d.sums[k] - sums->items[k].number.re) > d.slack);
    if (!same)
        fputs("the samples match, but some other element does not", why);
    return same;
}

bool digest_matches(const TF_Tensor *got, const term *recorded, comparison how, FILE *why) {
    if (recorded->kind == TERM_GROUP && recorded->count >= 2)
        return layout_matches(got, recorded->items[0].type, &recorded->items[1].shape, why) &&
               (how == COMPARE_SHAPE || summary_matches(got, recorded, how, why));
    TF_Tensor *want = tensor_from_term(recorded);
    const bool same = tensors_match(got, want, how, why);
    TF_DeleteTensor(want);
    return same;
}
