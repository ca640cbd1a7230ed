/* The steps that turn a block of an attention's scores into the weights of its values. */
#pragma once

#include "compute/elementwise.h"
#include "ops/fused/chain.h"
#include "ops/fused/row_view.h"

enum { TFC_MOST_BLOCK_ROWS = 96 };

typedef struct tfc_score_operation {
    tfc_score_step kind;
    TF_DataType dtype;
    bool follows_scores, writes_over_scores;
    bool varies_by_query;
    bool is_left_to_product; /* A rounding that the product next to it takes. */
    int operand_count, operands[TFC_STEP_OPERANDS];
    tfc_typed_function function; /* A softmax has its scale as the parameter. */
    int input;                   /* Of an operand, with its view. */
    tfc_row_view view;
} tfc_score_operation;

typedef struct tfc_score_program {
    size_t keys;
    size_t stride;                   /* From one row of an operand to the next. The keys are padded up to it. */
    size_t chunk_rows, block_chunks; /* A chunk is the rows that take the steps together. */
    /* Whether each step before the softmax only adds, multiplies, divides or selects. A weight's logit then lies
     * between those of any lower and any higher score, unless one of those is NaN. */
    bool is_monotonic;
    bool ends_in_bfloats; /* The softmax leaves the weights in 16 bits, in the first half of each row. */
    int softmax, step_count;
    tfc_score_operation steps[];
} tfc_score_program;

/* What one worker keeps from block to block. */
typedef struct tfc_score_memory tfc_score_memory;

/* Some consecutive keys. The end may lie in the padding. */
typedef struct tfc_key_span {
    size_t begin, end;
} tfc_key_span;

/* The scores of a span of keys, in `count` dense rows from row `first` of all. */
typedef struct tfc_score_rows {
    size_t first, count;
    tfc_key_span span;
    float *scores;
} tfc_score_rows;

/* `layout` is at the operands' views. NULL without memory. */
TFC_NODISCARD tfc_score_program *tfc_prepare_scores(tfc_infer *c, size_t keys, const int64_t *layout);
/* If the last step is that rounding, leaves it to the product with the values, and returns true. */
bool tfc_leave_last_rounding(tfc_score_program *program, tfc_loop rounding);
/* Likewise if the scores go through it first, which is then left to the product that makes them. */
bool tfc_leave_first_rounding(tfc_score_program *program, tfc_loop rounding);
/* Completes the program, once the most rows in a block are known. */
void tfc_set_score_blocks(tfc_score_program *program, size_t rows, size_t stride);
/* In scratch memory. NULL as for tfc_scratch. */
TFC_NODISCARD tfc_score_memory *tfc_new_score_memory(const tfc_call *k, const tfc_score_program *program);

/* Starts a block whose rows lie within one run of the innermost axis of each operand. Returns whether it has the very
 * operands of the block before, which must have taken all the steps. The masks are then not looked at again. */
bool tfc_start_score_block(const tfc_score_program *program, tfc_score_memory *memory, size_t first, size_t count);

/* Takes steps [begin, end) in place, on the chunk of that number in its block. */
void tfc_take_score_steps(const tfc_call *k, const tfc_score_program *program, tfc_score_memory *memory, size_t number,
                          const tfc_score_rows *rows, int begin, int end);
/* Takes all the steps on a whole block. */
void tfc_weigh_scores(const tfc_call *k, const tfc_score_program *program, tfc_score_memory *memory,
                      const tfc_score_rows *block);
