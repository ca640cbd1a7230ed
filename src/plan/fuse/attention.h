/* An _Attention while it is being matched. ops/fused/attention.h says what its parts mean. */
#pragma once

#include "ops/fused/attention.h"
#include "ops/fused/chain.h"
#include "plan/rewrite.h"

enum {
    TFC_MOST_ATTENTION_INPUTS = TFC_ATTENTION_OPERANDS + TFC_MOST_SCORE_STEPS,
    TFC_MOST_LAYOUT_NUMBERS = 3 + TFC_MOST_ATTENTION_INPUTS * (3 + 2 * TFC_MOST_VIEW_AXES),
};

typedef struct tfc_attention_match {
    bool has_failed; /* Something does not fit, so the graph stays as it is. */
    int input_count, layout_count, step_count;
    tfc_output inputs[TFC_MOST_ATTENTION_INPUTS];
    int64_t layout[TFC_MOST_LAYOUT_NUMBERS];
    int64_t kinds[TFC_MOST_SCORE_STEPS], operands[TFC_MOST_SCORE_STEPS * TFC_STEP_OPERANDS];
    tfc_bytes ops[TFC_MOST_SCORE_STEPS];
    float parameters[TFC_MOST_SCORE_STEPS];
    TF_DataType types[TFC_MOST_SCORE_STEPS];
} tfc_attention_match;

/* Starts the next view of the layout, and gives it for tfc_add_view_axis. */
int64_t *tfc_start_view(tfc_attention_match *m, int64_t key_stride, int64_t inner_stride);
void tfc_add_view_axis(tfc_attention_match *m, int64_t *view, int64_t size, int64_t stride);

/* The last tensor of the steps that follow `scores`, if they hold one softmax and nothing else uses their results.
 * Otherwise a null node. */
tfc_output tfc_end_of_score_steps(const tfc_rewrite *r, tfc_output scores);
/* Adds those steps, and their operands with their views. */
TFC_NODISCARD TF_Code tfc_add_score_steps(tfc_rewrite *r, tfc_attention_match *m, tfc_output scores, tfc_output end);
