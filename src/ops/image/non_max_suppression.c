/* The NonMaxSuppression ops. Each version adds an input or an output to the one before. */
#include <float.h>
#include <inttypes.h>

#include "compute/shapes.h"
#include "graph/gradient.h"
#include "op/op.h"
#include "ops/image/suppress.h"

enum { BOXES, SCORES, MAX_OUTPUT_SIZE, OVERLAP_THRESHOLD, SCORE_THRESHOLD, SOFT_SIGMA };

static bool has_overlaps(const tfc_node *node) {
    return tfc_node_is(node, "NonMaxSuppressionWithOverlaps");
}

static TF_Code suppression_shape(tfc_infer *c) {
    tfc_shape boxes, scores;
    TFC_TRY(tfc_input_with_rank(c, BOXES, 2, &boxes));
    TFC_TRY(tfc_input_with_rank(c, SCORES, 1, &scores));
    TFC_TRY(tfc_require_scalars(c, MAX_OUTPUT_SIZE, c->input_count - MAX_OUTPUT_SIZE));
    TFC_TRY(tfc_merge_shapes(c, boxes, TFC_SHAPE(scores.dims[0], has_overlaps(c->node) ? scores.dims[0] : 4), &boxes));
    int64_t size = TFC_UNKNOWN;
    if (tfc_attr_bool(c->attrs, "pad_to_max_output_size"))
        TFC_TRY(tfc_input_size(c, MAX_OUTPUT_SIZE, &size));
    TFC_TRY(tfc_scalar_shapes(c));
    for (int i = 0; i < TFC_MAX(c->output_count - 1, 1); i++)
        TFC_TRY(tfc_set_output_shape(c, i, TFC_SHAPE(size)));
    return TF_OK;
}

static float optional_input(const tfc_call *k, int input, float otherwise) {
    return input < k->input_count ? (float)tfc_tensor_real(k->in[input], 0) : otherwise;
}

/* The outputs are the indices, then in version 5 the scores, then from version 4 on the count. */
static TF_Code store_selected(const tfc_call *k, const tfc_candidate *selected, size_t count) {
    int64_t padded = k->out_facts[0].shape.dims[0];
    for (int output = 0; output < k->output_count; output++) {
        bool is_count = output > 0 && output == k->output_count - 1;
        TFC_TRY(tfc_new_output(k, output, is_count ? TFC_SCALAR : TFC_SHAPE(TFC_MAX(padded, (int64_t)count))));
        tfc_clear_elements(k->out[output]->dtype, k->out[output]->data, k->out[output]->count);
    }
    for (size_t i = 0; i < count; i++) {
        ((int32_t *)k->out[0]->data)[i] = (int32_t)selected[i].box;
        if (k->output_count == 3)
            ((float *)k->out[1]->data)[i] = selected[i].score;
    }
    if (k->output_count > 1)
        tfc_tensor_set_int(k->out[k->output_count - 1], 0, (int64_t)count);
    return TF_OK;
}

static TF_Code suppression_run(const tfc_call *k) {
    int64_t most = tfc_tensor_int(k->in[MAX_OUTPUT_SIZE], 0);
    if (most < 0)
        return tfc_invalid(k, "max_output_size is negative: %" PRId64, most);
    tfc_suppression s = {
        .count = k->in[SCORES]->count,
        .most = TFC_MIN((size_t)most, k->in[SCORES]->count),
        .scores = k->in[SCORES]->data,
        .boxes = has_overlaps(k->node) ? NULL : k->in[BOXES]->data,
        .box_step = 4,
        .overlaps = k->in[BOXES]->data,
        .overlap_threshold = optional_input(k, OVERLAP_THRESHOLD, tfc_attr_float(k->attrs, "iou_threshold")),
        .score_threshold = optional_input(k, SCORE_THRESHOLD, -FLT_MAX),
        .soft_sigma = optional_input(k, SOFT_SIGMA, 0),
    };
    TFC_TRY(tfc_check_suppression(&s, k->status));
    tfc_candidate *queue = tfc_scratch(k, s.count + s.most, sizeof *queue);
    if (!queue)
        return TF_RESOURCE_EXHAUSTED;
    return store_selected(k, queue + s.count, tfc_suppress(&s, queue, queue + s.count));
}

#define SUPPRESSION_OP                                                                                                 \
    .flags = TFC_OP_PURE | TFC_OP_MAKES_OUTPUTS | TFC_OP_WIDENS, .shape = suppression_shape, .run = suppression_run

const tfc_op tfc_op_NonMaxSuppression = {SUPPRESSION_OP};
const tfc_op tfc_op_NonMaxSuppressionV2 = {SUPPRESSION_OP};
const tfc_op tfc_op_NonMaxSuppressionV3 = {SUPPRESSION_OP};
const tfc_op tfc_op_NonMaxSuppressionV4 = {SUPPRESSION_OP};
const tfc_op tfc_op_NonMaxSuppressionV5 = {SUPPRESSION_OP, .grad = tfc_no_grad};
const tfc_op tfc_op_NonMaxSuppressionWithOverlaps = {SUPPRESSION_OP};
