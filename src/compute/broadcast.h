/* The one broadcaster. It walks an output in blocks and presents each input's part as a dense array, spelling out
 * repeated elements in a buffer that stays in L1. So inner loops come in one form, whatever the shapes. */
#pragma once

#include "op/op.h"

enum {
    TFC_MAX_BROADCAST_INPUTS = 16,
    TFC_MAX_BLOCK = 1024, /* Elements. */
};

typedef struct tfc_broadcast_input {
    tfc_shape shape; /* Known, and such that it broadcasts to the output's. */
    size_t element_size;
} tfc_broadcast_input;

typedef struct tfc_broadcast tfc_broadcast;

/* Works out the geometry, in `region`. A block has at most `max_block` elements; SIZE_MAX is no limit. NULL without
 * memory. */
TFC_NODISCARD const tfc_broadcast *tfc_broadcast_new(tfc_region *region, tfc_shape output, int input_count,
                                                     const tfc_broadcast_input inputs[], size_t max_block);

/* Computes output elements [first, first + n) from in[i][0..n). Those are shallow copies, good until it returns. */
typedef void (*tfc_block_task)(const void *context, size_t first, size_t n, const void *const in[]);

/* Runs `task` over the whole output, on the call's pool. `cost` is roughly the cycles that 16 elements take. */
void tfc_broadcast_run(const tfc_call *k, const tfc_broadcast *broadcast, const void *const inputs[], size_t cost,
                       tfc_block_task task, const void *context);

/* The usual task: out = loop(inputs). A parameter, or NULL, is handed to the loop after its inputs. */
void tfc_broadcast_loop(const tfc_call *k, const tfc_broadcast *broadcast, const void *const inputs[], size_t cost,
                        tfc_loop loop, const void *parameter, tfc_tensor *out);

/* For work that may fail, as on strings: runs `task` over the call's own inputs, on this thread, until it does. */
typedef TF_Code (*tfc_fallible_task)(const tfc_call *k, size_t first, size_t n, const void *const in[]);
TFC_NODISCARD TF_Code tfc_broadcast_serially(const tfc_call *k, const tfc_broadcast *broadcast, tfc_fallible_task task);
