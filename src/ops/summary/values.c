/* Scalars, histograms and tensors as values of a Summary. */
#include "ops/summary/values.h"

#include <float.h>
#include <math.h>

#include "format/proto/tensor_proto.h"

enum { VALUE_NUMBER = 2, VALUE_HISTOGRAM = 5 };
enum {
    HISTOGRAM_MIN = 1,
    HISTOGRAM_MAX,
    HISTOGRAM_COUNT,
    HISTOGRAM_SUM,
    HISTOGRAM_SQUARES,
    BUCKET_LIMITS,
    BUCKET_COUNTS
};

void tfc_summarize_scalar(tfc_bytes tag, double number, tfc_text *summary) {
    const float single = (float)number;
    const size_t value = tfc_wire_open(summary, TFC_SUMMARY_VALUE);
    tfc_wire_set_bytes(summary, TFC_VALUE_TAG, tag);
    tfc_wire_put_tag(summary, VALUE_NUMBER, TFC_WIRE_FIXED32);
    tfc_text_append(summary, &single, sizeof single);
    tfc_wire_close_exactly(summary, value);
}

/* The limits grow by a tenth from 1e-12 to 1e20, and end with the largest double. Their negatives and 0 are limits too.
 */
enum { POSITIVE_LIMITS = 775, BUCKETS = 2 * POSITIVE_LIMITS + 1 };

typedef struct histogram {
    double least, most, sum, squares;
    double limits[BUCKETS], counts[BUCKETS]; /* A bucket holds what is below its limit, and not below the one before. */
} histogram;

static void start_histogram(histogram *h) {
    memset(h, 0, sizeof *h);
    h->least = DBL_MAX;
    h->most = -DBL_MAX;
    double limit = 1e-12;
    for (size_t i = 1; i <= POSITIVE_LIMITS; i++) {
        h->limits[POSITIVE_LIMITS + i] = i < POSITIVE_LIMITS ? limit : DBL_MAX;
        h->limits[POSITIVE_LIMITS - i] = -h->limits[POSITIVE_LIMITS + i];
        limit *= 1.1;
    }
}

static void add_to_histogram(histogram *h, double x) {
    size_t low = 0, high = BUCKETS - 1;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (x < h->limits[middle])
            high = middle;
        else
            low = middle + 1;
    }
    h->counts[low]++;
    h->least = x < h->least ? x : h->least;
    h->most = x > h->most ? x : h->most;
    h->sum += x;
    h->squares += x * x;
}

/* Each run of empty buckets becomes one. Returns how many buckets are left. */
static size_t join_empty_buckets(histogram *h) {
    size_t kept = 0;
    for (size_t i = 0; i < BUCKETS; i++) {
        if (h->counts[i] == 0 && i + 1 < BUCKETS && h->counts[i + 1] == 0)
            continue;
        h->limits[kept] = h->limits[i];
        h->counts[kept++] = h->counts[i];
    }
    return kept;
}

TF_Code tfc_summarize_histogram(const tfc_call *k, tfc_bytes tag, const tfc_tensor *numbers, tfc_text *summary) {
    histogram *h = tfc_scratch(k, 1, sizeof *h);
    if (!h)
        return TF_RESOURCE_EXHAUSTED;
    start_histogram(h);
    for (size_t i = 0; i < numbers->count; i++) {
        const double x = tfc_tensor_real(numbers, i);
        if (!isfinite(x))
            return tfc_invalid(k, "the histogram '%.*s' cannot hold %s", TFC_BYTES_ARGS(tag),
                               isnan(x) ? "NaN" : "infinity");
        add_to_histogram(h, x);
    }
    const size_t bucket_bytes = join_empty_buckets(h) * sizeof(double);

    const size_t value = tfc_wire_open(summary, TFC_SUMMARY_VALUE);
    tfc_wire_set_bytes(summary, TFC_VALUE_TAG, tag);
    const size_t message = tfc_wire_open(summary, VALUE_HISTOGRAM);
    tfc_wire_set_double(summary, HISTOGRAM_MIN, h->least);
    tfc_wire_set_double(summary, HISTOGRAM_MAX, h->most);
    tfc_wire_set_double(summary, HISTOGRAM_COUNT, (double)numbers->count);
    tfc_wire_set_double(summary, HISTOGRAM_SUM, h->sum);
    tfc_wire_set_double(summary, HISTOGRAM_SQUARES, h->squares);
    tfc_wire_put_bytes(summary, BUCKET_LIMITS, (tfc_bytes){(const char *)h->limits, bucket_bytes});
    tfc_wire_put_bytes(summary, BUCKET_COUNTS, (tfc_bytes){(const char *)h->counts, bucket_bytes});
    tfc_wire_close_exactly(summary, message);
    tfc_wire_close_exactly(summary, value);
    return TF_OK;
}

TF_Code tfc_summarize_tensor(const tfc_call *k, uint32_t label_field, tfc_bytes label, const tfc_tensor *tensor,
                             const tfc_bytes *metadata, tfc_text *summary) {
    const size_t value = tfc_wire_open(summary, TFC_SUMMARY_VALUE);
    tfc_wire_set_bytes(summary, label_field, label);
    const size_t message = tfc_wire_open(summary, TFC_VALUE_TENSOR);
    TFC_TRY(tfc_encode_tensor(tensor, summary, k->status));
    tfc_wire_close_exactly(summary, message);
    /* Damaged metadata would make the whole summary unreadable. */
    if (metadata)
        tfc_wire_put_bytes(summary, TFC_VALUE_METADATA, tfc_wire_is_message(*metadata) ? *metadata : tfc_bytes_of(""));
    tfc_wire_close_exactly(summary, value);
    return TF_OK;
}
