/* The steps that turn a block of an attention's scores into the weights of its values. */
#pragma once

#include "compute/elementwise.h"
#include "ops/fused/chain.h"
#include "ops/fused/row_view.h"

enum { TFC_MOST_BLOCK_ROWS = 96 };

/* How the scores of a group, which is the rows that share their keys and values, are cut up. None of these is 0. */
typedef struct tfc_score_blocks {
    size_t count, rows, keys; /* The last block may have fewer rows. */
} tfc_score_blocks;

typedef struct tfc_score_program tfc_score_program;
/* What one worker keeps from block to block. */
typedef struct tfc_score_memory tfc_score_memory;

/* `layout` is at the operands' views. NULL without memory. */
TFC_NODISCARD const tfc_score_program *tfc_prepare_scores(tfc_infer *c, tfc_score_blocks blocks, const int64_t *layout);
/* In scratch memory. NULL as for tfc_scratch. */
TFC_NODISCARD tfc_score_memory *tfc_new_score_memory(const tfc_call *k, const tfc_score_program *program);
/* Takes the steps, in place, on a block of some group. That has `count` dense rows, from row `first` of all. */
void tfc_weigh_scores(const tfc_call *k, const tfc_score_program *program, tfc_score_memory *memory, size_t block,
                      size_t first, size_t count, float *scores);
