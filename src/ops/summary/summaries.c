/* The ops of TensorFlow 1 that give an encoded Summary, for the client to write. */
#include "base/map.h"
#include "ops/summary/values.h"
#include "tensor/weight.h"

enum { TAG, TENSOR, THIRD };

typedef struct summarizer {
    TF_Code (*append)(const tfc_call *k, tfc_text *summary);
} summarizer;

static TF_Code summary_run(const tfc_call *k) {
    tfc_text *summary;
    TFC_TRY(tfc_scratch_text(k, &summary));
    TFC_TRY(((const summarizer *)k->data)->append(k, summary));
    return tfc_store_text(k, 0, 0, summary);
}

#define SUMMARY_OP(shape_function, append)                                                                             \
    {                                                                                                                  \
        .flags = TFC_OP_PURE, .shape = (shape_function), .run = summary_run, .data = &(const summarizer) {             \
            append                                                                                                     \
        }                                                                                                              \
    }

/* All inputs but the tensor are scalars. */
static TF_Code tagged_shape(tfc_infer *c) {
    for (int i = 0; i < c->input_count; i++)
        if (i != TENSOR)
            TFC_TRY(tfc_when_run(c, tfc_require_rank(c, i, 0)));
    return tfc_scalar_shapes(c);
}

static tfc_bytes tag_of(const tfc_call *k) {
    return tfc_string_at(k->in[TAG], 0);
}

static TF_Code append_scalars(const tfc_call *k, tfc_text *summary) {
    const tfc_tensor *tags = k->in[TAG], *numbers = k->in[TENSOR];
    if (!tfc_shape_equal(tags->shape, numbers->shape))
        return tfc_invalid(k, "tags and values must have one shape, but have %s and %s", TFC_SHAPE_TEXT(tags->shape),
                           TFC_SHAPE_TEXT(numbers->shape));
    for (size_t i = 0; i < tags->count; i++)
        tfc_summarize_scalar(tfc_string_at(tags, i), tfc_tensor_real(numbers, i), summary);
    return TF_OK;
}

static TF_Code append_histogram(const tfc_call *k, tfc_text *summary) {
    return tfc_summarize_histogram(k, tag_of(k), k->in[TENSOR], summary);
}

static TF_Code append_images(const tfc_call *k, tfc_text *summary) {
    if (k->in[TENSOR]->count == 0)
        return tfc_invalid(k, "the images are empty: their shape is %s", TFC_SHAPE_TEXT(k->in[TENSOR]->shape));
    tfc_tensor *bad_color;
    TFC_TRY(tfc_tensor_read(tfc_attr_tensor(k->attrs, "bad_color"), &bad_color, k->status));
    const TF_Code code = tfc_summarize_images(k, tag_of(k), k->in[TENSOR], bad_color, summary);
    tfc_tensor_release(bad_color);
    return code;
}

static TF_Code append_audio(const tfc_call *k, tfc_text *summary) {
    const float sample_rate =
        k->input_count > THIRD ? *(const float *)k->in[THIRD]->data : tfc_attr_float(k->attrs, "sample_rate");
    return tfc_summarize_audio(k, tag_of(k), k->in[TENSOR], sample_rate, summary);
}

static TF_Code append_named_tensor(const tfc_call *k, tfc_text *summary) {
    return tfc_summarize_tensor(k, TFC_VALUE_NODE_NAME, tfc_bytes_of(k->node->name), k->in[0], NULL, summary);
}

static TF_Code append_tagged_tensor(const tfc_call *k, tfc_text *summary) {
    const tfc_bytes metadata = tfc_string_at(k->in[THIRD], 0);
    return tfc_summarize_tensor(k, TFC_VALUE_TAG, tag_of(k), k->in[TENSOR], &metadata, summary);
}

static TF_Code not_a_summary(const tfc_call *k) {
    return tfc_invalid(k, "an input is not an encoded Summary");
}

/* Values without a tag may repeat. */
static TF_Code note_tag(const tfc_call *k, tfc_bytes value, tfc_map *tags) {
    tfc_bytes tag = {0};
    for (tfc_wire_field field; value.size > 0;) {
        if (!tfc_wire_next(&value, &field))
            return not_a_summary(k);
        if (field.number == TFC_VALUE_TAG && field.type == TFC_WIRE_BYTES)
            tag = field.payload;
    }
    if (tag.size == 0)
        return TF_OK;
    if (tfc_map_get(tags, tag))
        return tfc_invalid(k, "two values have the tag '%.*s'", TFC_BYTES_ARGS(tag));
    return tfc_map_put(tags, tag, tags) ? TF_OK : tfc_out_of_memory(k->status);
}

static TF_Code append_values(const tfc_call *k, tfc_bytes input, tfc_map *tags, tfc_text *summary) {
    for (tfc_wire_field field; input.size > 0;) {
        if (!tfc_wire_next(&input, &field))
            return not_a_summary(k);
        if (field.number != TFC_SUMMARY_VALUE || field.type != TFC_WIRE_BYTES)
            continue;
        TFC_TRY(note_tag(k, field.payload, tags));
        tfc_wire_put_bytes(summary, TFC_SUMMARY_VALUE, field.payload);
    }
    return TF_OK;
}

static TF_Code append_all_values(const tfc_call *k, tfc_text *summary) {
    tfc_map tags = {0};
    TF_Code code = TF_OK;
    for (int input = 0; input < k->input_count; input++)
        for (size_t i = 0; code == TF_OK && i < k->in[input]->count; i++)
            code = append_values(k, tfc_string_at(k->in[input], i), &tags, summary);
    tfc_map_free(&tags);
    return code;
}

const tfc_op tfc_op_ScalarSummary = SUMMARY_OP(tfc_scalar_shapes, append_scalars);
const tfc_op tfc_op_HistogramSummary = SUMMARY_OP(tagged_shape, append_histogram);
const tfc_op tfc_op_ImageSummary = SUMMARY_OP(tagged_shape, append_images);
const tfc_op tfc_op_AudioSummary = SUMMARY_OP(tagged_shape, append_audio);
const tfc_op tfc_op_AudioSummaryV2 = SUMMARY_OP(tagged_shape, append_audio);
const tfc_op tfc_op_TensorSummaryV2 = SUMMARY_OP(tagged_shape, append_tagged_tensor);
const tfc_op tfc_op_MergeSummary = SUMMARY_OP(tfc_scalar_shapes, append_all_values);
/* Its output holds the node's name, so two such nodes must not be merged. */
const tfc_op tfc_op_TensorSummary = {
    .shape = tfc_scalar_shapes, .run = summary_run, .data = &(const summarizer){append_named_tensor}};
