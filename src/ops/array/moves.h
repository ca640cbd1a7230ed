/* Most array ops are a few strided copies. Their `prepare` lists them, and one kernel carries them out. */
#pragma once

#include "compute/strided.h"

/* Sources other than an input: what earlier moves wrote to the same output, and one zero. */
enum { TFC_FROM_OUTPUT = -1, TFC_FROM_ZERO = -2 };

/* Offsets count elements. */
typedef struct tfc_move {
    int output, source;
    size_t to_offset, from_offset;
    int rank;
    const tfc_axis *axes;
} tfc_move;

/* No two moves write the same element. So if this one alone makes an op's only output from a stretch of an input, the
 * output becomes a view. */
TFC_NODISCARD TF_Code tfc_add_move(tfc_infer *c, tfc_move move);
TF_Code tfc_run_moves(const tfc_call *k);

TFC_NODISCARD TF_Code tfc_new_axes(tfc_infer *c, int count, tfc_axis **axes);

/* The record of an op that consists of moves. */
#define TFC_MOVING_OP(shape_function, prepare_function, ...)                                                           \
    {                                                                                                                  \
        .flags = TFC_OP_PURE | TFC_OP_MOVES_VALUES | TFC_OP_TAKES_SYMBOLS, .shape = shape_function,                    \
        .prepare = prepare_function, .run = tfc_run_moves, __VA_ARGS__                                                 \
    }
