/* Trims the segments of each row to a total length, by dealing that length out to them an item at a time, in turn.
 * The inputs are the length, the values of each segment, and the row splits of each. */
#include "compute/splits.h"

typedef struct segment {
    tfc_splits whole;
    int64_t *trimmed; /* Splits. */
} segment;

static int segment_count(int input_count) {
    return (input_count - 1) / 2;
}

/* What the row holds if no segment keeps more than `rounds` items. */
static int64_t total_after(const segment *segments, int count, size_t row, int64_t rounds) {
    int64_t total = 0;
    for (int i = 0; i < count; i++)
        total += TFC_MIN((int64_t)tfc_row_length(segments[i].whole, row), rounds);
    return total;
}

static void trim_row(const segment *segments, int count, size_t row, int64_t budget) {
    int64_t rounds = 0; /* The most whole rounds that the budget allows. */
    for (int64_t most = budget; rounds < most;) {
        const int64_t middle = (rounds + most + 1) / 2;
        if (total_after(segments, count, row, middle) <= budget)
            rounds = middle;
        else
            most = middle - 1;
    }
    int64_t spare = budget - total_after(segments, count, row, rounds);
    for (int i = 0; i < count; i++) {
        const int64_t length = (int64_t)tfc_row_length(segments[i].whole, row);
        const bool takes_spare = length > rounds && spare-- > 0;
        segments[i].trimmed[row + 1] = segments[i].trimmed[row] + TFC_MIN(length, rounds) + takes_spare;
    }
}

static TF_Code trim_segments(const tfc_call *k, segment **out) {
    const int count = segment_count(k->input_count);
    segment *segments = *out = tfc_scratch(k, (size_t)count, sizeof *segments);
    if (!segments)
        return TF_RESOURCE_EXHAUSTED;
    for (int i = 0; i < count; i++) {
        TFC_TRY(tfc_read_splits(k, k->in[1 + count + i], k->in[1 + i]->count, &segments[i].whole));
        TFC_TRY(tfc_new_splits(k, segments[i].whole.rows, &segments[i].trimmed));
    }
    const int32_t budget = *(const int32_t *)k->in[0]->data;
    for (size_t row = 0; row < segments[0].whole.rows; row++)
        trim_row(segments, count, row, TFC_MAX(budget, 0));
    return TF_OK;
}

static TF_Code trim_shape(tfc_infer *c) {
    const int count = segment_count(c->input_count);
    const bool gives_masks = c->output_count == count;
    tfc_shape splits = TFC_SHAPE(TFC_UNKNOWN);
    TFC_TRY(tfc_require_rank(c, 0, 0));
    for (int i = 0; i < count; i++) {
        tfc_shape values;
        TFC_TRY(tfc_input_with_rank(c, 1 + i, 1, &values));
        TFC_TRY(tfc_merge_shapes(c, splits, tfc_input_shape(c, 1 + count + i), &splits));
        TFC_TRY(tfc_set_output_shape(c, i, gives_masks ? values : TFC_SHAPE(TFC_UNKNOWN)));
    }
    for (int i = count; i < c->output_count; i++)
        TFC_TRY(tfc_set_output_shape(c, i, splits));
    return TF_OK;
}

static TF_Code trim_run(const tfc_call *k) {
    const int count = segment_count(k->input_count);
    segment *segments;
    TFC_TRY(trim_segments(k, &segments));
    for (int i = 0; i < count; i++) {
        const tfc_tensor *values = k->in[1 + i];
        const tfc_splits whole = segments[i].whole, trimmed = {whole.rows, segments[i].trimmed};
        TFC_TRY(tfc_new_output(k, i, TFC_SHAPE(trimmed.at[trimmed.rows])));
        for (size_t row = 0; row < whole.rows; row++)
            TFC_TRY(tfc_copy_elements(values->dtype, tfc_tensor_at(k->out[i], (size_t)trimmed.at[row]),
                                      tfc_tensor_at(values, (size_t)whole.at[row]), tfc_row_length(trimmed, row),
                                      k->status));
        TFC_TRY(tfc_output_splits(k, count + i, trimmed));
    }
    return TF_OK;
}

static TF_Code masks_run(const tfc_call *k) {
    segment *segments;
    TFC_TRY(trim_segments(k, &segments));
    for (int i = 0; i < k->output_count; i++) {
        const tfc_splits whole = segments[i].whole, trimmed = {whole.rows, segments[i].trimmed};
        bool *is_kept = k->out[i]->data;
        for (size_t row = 0; row < whole.rows; row++)
            for (size_t item = 0; item < tfc_row_length(whole, row); item++)
                *is_kept++ = item < tfc_row_length(trimmed, row);
    }
    return TF_OK;
}

const tfc_op tfc_op_TFText_RoundRobinTrim = {
    .flags = TFC_OP_PURE | TFC_OP_MAKES_OUTPUTS, .shape = trim_shape, .run = trim_run};
const tfc_op tfc_op_TFText_RoundRobinGenerateMasks = {.flags = TFC_OP_PURE, .shape = trim_shape, .run = masks_run};
