/* The greedy CTC decoder, which takes the likeliest class of each step. */
#include "ops/ctc/ctc.h"

static TF_Code decode_greedily(const tfc_call *k, const tfc_ctc_input *input, size_t sequence, size_t blank,
                               double *frame, tfc_labels *labels) {
    bool merges = tfc_attr_bool(k->attrs, "merge_repeated");
    size_t length = tfc_ctc_steps(input, sequence), previous = blank;
    int32_t *items = tfc_scratch(k, length, sizeof *items);
    if (!items)
        return TF_RESOURCE_EXHAUSTED;
    *labels = (tfc_labels){items, 0};
    double cost = 0;
    for (size_t step = 0; step < length; step++) {
        const void *logits = tfc_tensor_at(input->logits, tfc_ctc_frame(input, sequence, step));
        tfc_convert(input->classes, input->logits->dtype, logits, TF_DOUBLE, frame);
        size_t best = 0;
        double greatest = frame[0];
        for (size_t i = 1; i < input->classes; i++) {
            best = frame[i] > greatest ? i : best;
            greatest = frame[i] > greatest ? frame[i] : greatest;
        }
        cost -= greatest;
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
