/* The inputs and outputs of the CTC ops, and the greedy decoder. */
#include "ops/ctc/ctc.h"

#include <inttypes.h>

TF_Code tfc_ctc_batch_size(tfc_infer *c, int64_t *batch) {
    tfc_shape logits, lengths;
    TFC_TRY(tfc_input_with_rank(c, 0, 3, &logits));
    TFC_TRY(tfc_input_with_rank(c, c->input_count - 1, 1, &lengths));
    return tfc_merge_dims(c, logits.dims[1], lengths.dims[0], batch);
}

TF_Code tfc_read_ctc_input(const tfc_call *k, tfc_ctc_input *input) {
    const int64_t *dims = k->in[0]->shape.dims;
    *input = (tfc_ctc_input){k->in[0], (size_t)dims[1], (size_t)dims[2], k->in[k->input_count - 1]->data};
    if (dims[0] == 0 || dims[2] == 0 || dims[2] > INT32_MAX)
        return tfc_invalid(k, "logits of shape %s lack steps or classes", TFC_SHAPE_TEXT(k->in[0]->shape));
    for (size_t i = 0; i < input->batch; i++) {
        TF_Code code = input->lengths[i] < 0 ? TF_INVALID_ARGUMENT : TF_FAILED_PRECONDITION;
        if (input->lengths[i] < 0 || input->lengths[i] > dims[0])
            return tfc_fail(k->status, code, "sequence %zu has length %" PRId32 ", but there are %" PRId64 " steps", i,
                            input->lengths[i], dims[0]);
    }
    return TF_OK;
}

TF_Code tfc_ctc_decoder_shape(tfc_infer *c) {
    int paths = c->output_count / 3;
    int64_t batch;
    TFC_TRY(tfc_ctc_batch_size(c, &batch));
    for (int path = 0; path < paths; path++) {
        TFC_TRY(tfc_set_output_shape(c, path, TFC_SHAPE(TFC_UNKNOWN, 2)));
        TFC_TRY(tfc_set_output_shape(c, paths + path, TFC_SHAPE(TFC_UNKNOWN)));
        TFC_TRY(tfc_set_output_shape(c, 2 * paths + path, TFC_SHAPE(2)));
    }
    return tfc_set_output_shape(c, 3 * paths, TFC_SHAPE(batch, paths));
}

TF_Code tfc_output_ctc_path(const tfc_call *k, int path, const tfc_labels *labels, size_t batch) {
    int paths = k->output_count / 3;
    int64_t total = 0, dense[2] = {(int64_t)batch, 0};
    for (size_t i = 0; i < batch; i++) {
        total += (int64_t)labels[i].count;
        dense[1] = TFC_MAX(dense[1], (int64_t)labels[i].count);
    }
    TFC_TRY(tfc_new_output(k, path, TFC_SHAPE(total, 2)));
    TFC_TRY(tfc_new_output(k, paths + path, TFC_SHAPE(total)));
    int64_t *indices = k->out[path]->data, *values = k->out[paths + path]->data;
    for (size_t i = 0; i < batch; i++) {
        for (size_t j = 0; j < labels[i].count; j++) {
            *indices++ = (int64_t)i;
            *indices++ = (int64_t)j;
            *values++ = labels[i].items[j];
        }
    }
    return tfc_tensor_from(TF_INT64, TFC_SHAPE(2), dense, &k->out[2 * paths + path], k->status);
}

static TF_Code decode_greedily(const tfc_call *k, const tfc_ctc_input *input, size_t sequence, size_t blank,
                               double *frame, tfc_labels *labels) {
    bool merges = tfc_attr_bool(k->attrs, "merge_repeated");
    size_t length = (size_t)input->lengths[sequence], previous = blank;
    int32_t *items = tfc_scratch(k, length, sizeof *items);
    if (!items)
        return TF_RESOURCE_EXHAUSTED;
    *labels = (tfc_labels){items, 0};
    double cost = 0;
    for (size_t step = 0; step < length; step++) {
        const void *logits = tfc_tensor_at(input->logits, tfc_ctc_frame(input, sequence, step));
        tfc_convert(input->classes, input->logits->dtype, logits, TF_DOUBLE, frame);
        size_t best = 0;
        for (size_t i = 1; i < input->classes; i++)
            best = frame[i] > frame[best] ? i : best;
        cost -= frame[best];
        if (best != blank && !(merges && best == previous))
            items[labels->count++] = (int32_t)best;
        previous = best;
    }
    tfc_tensor_set_real(k->out[3], sequence, cost);
    return TF_OK;
}

static TF_Code greedy_run(const tfc_call *k) {
    tfc_ctc_input input;
    int blank;
    TFC_TRY(tfc_read_ctc_input(k, &input));
    if (tfc_resolve_axis(tfc_attr_int(k->attrs, "blank_index"), (int)input.classes, &blank, k->status) != TF_OK)
        return tfc_invalid(k, "blank_index is not one of the %zu classes", input.classes);
    TFC_TRY(tfc_new_output(k, 3, k->out_facts[3].shape));
    tfc_labels *labels = tfc_scratch(k, input.batch, sizeof *labels);
    double *frame = tfc_scratch(k, input.classes, sizeof *frame);
    if (!labels || !frame)
        return TF_RESOURCE_EXHAUSTED;
    for (size_t i = 0; i < input.batch; i++)
        TFC_TRY(decode_greedily(k, &input, i, (size_t)blank, frame, &labels[i]));
    return tfc_output_ctc_path(k, 0, labels, input.batch);
}

const tfc_op tfc_op_CTCGreedyDecoder = {
    .flags = TFC_OP_PURE | TFC_OP_MAKES_OUTPUTS, .shape = tfc_ctc_decoder_shape, .run = greedy_run};
