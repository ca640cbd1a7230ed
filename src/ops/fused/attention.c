/* _Attention. A group is rows that share their keys and values: one head's, or those of several grouped heads. A worker
 * packs those once, and takes the group's rows through both products a block at a time. A block holds all the keys that
 * can have any weight, so each softmax is the graph's own, and so is what a fully masked row gives.
 *
 * Groups that share a mask form a bundle. They take turns at each block, so that its mask is worked out once. */
#include "compute/product/product.h"
#include "compute/product/rounding.h"
#include "ops/fused/live_keys.h"

enum {
    BLOCK_ELEMENTS = 32768,    /* Of the scores, which share L2 with the keys and the values. */
    BUNDLE_ELEMENTS = 1 << 20, /* Of the packed keys and values. */
    LEAST_BLOCK_TILES = 8,     /* Fewer would not hide the fetching of those. */
    DOT_PRODUCT_ROWS = 2,      /* For this few rows, it does not pay to pack the keys. */
    IN_PLACE_TILES = 2,        /* For this few, it does not pay to pack the values. */
    LEAST_SKIPPING_KEYS = 192, /* With fewer, too few whole panels are masked to pay for finding them. */
    SKIPPED_BLOCK_KEYS = 128,  /* Rounded values are skipped in blocks of this many, which are whole panels. */
};

typedef struct attention {
    size_t keys, depth, width;
    tfc_row_view output_view, query_view, key_view, value_view;
    size_t groups, group_rows, blocks, block_rows; /* `blocks` is for one group. */
    size_t bundle_groups;
    size_t shared_rows; /* How many in a run have the same keys and values. It is a multiple of group_rows. */
    size_t slots;       /* For the different keys and values of a bundle. */
    bool is_aligned;    /* No operand starts again within a group. */
    bool packs_keys, packs_values, skips_keys;
    tfc_rounding key_rounding, value_rounding; /* Only what is packed is rounded. */
    const tfc_gemm_kernels *paired;            /* If set, both products take pairs of bfloat16 numbers. */
    bool rounds_scores;                        /* The first of those takes the first step. */
    tfc_score_program *program;
} attention;

/* A packed matrix, and where it came from. */
typedef struct packed {
    const void *source;
    float *panels;
} packed;

typedef struct slot {
    packed keys, values;
} slot;

typedef struct workspace {
    slot *slots;
    float *scores;
    int32_t *rounded_rows; /* Or the queries in pairs. */
    tfc_key_span span;     /* Of the latest block. */
    tfc_key_finder finder; /* It has the memory of the steps, whether or not keys are skipped. */
} workspace;

typedef struct job {
    const tfc_call *k;
    workspace *workspaces;
} job;

static TF_Code attention_shape(tfc_infer *c) {
    return tfc_input_as_shape(c, TFC_ATTENTION_SHAPE, &c->out[0].shape);
}

/* How many rows in a run lie at the same place. */
static size_t shared_rows(const tfc_row_view *view) {
    return view->strides[0] == 0 ? view->sizes[0] : 1;
}

static size_t greatest_common_divisor(size_t a, size_t b) {
    return b == 0 ? a : greatest_common_divisor(b, a % b);
}

/* Ends each group where any operand starts again, unless that leaves too few rows. Returns whether it has. */
static bool align_groups_with_operands(attention *a, size_t least_rows) {
    size_t rows = a->group_rows;
    for (int i = 0; i < a->program->step_count; i++)
        if (a->program->steps[i].kind == TFC_SCORES_OPERAND)
            rows = greatest_common_divisor(rows, a->program->steps[i].view.sizes[0]);
    if (rows >= least_rows)
        a->group_rows = rows;
    return rows >= least_rows;
}

static void choose_blocks(attention *a, const tfc_gemm_kernels *gemm, size_t rows, size_t threads) {
    // NOLINTNEXTLINE(clang-analyzer-core.DivideZero): the output is not empty, so no view has an axis of size 0
    a->groups = rows / a->group_rows;
    const size_t tile_rows = tfc_rounds(&a->key_rounding) ? a->key_rounding.kernels->gemm.tile_rows : gemm->tile_rows;
    const size_t fitting = TFC_MAX(BLOCK_ELEMENTS / a->keys, LEAST_BLOCK_TILES * gemm->tile_rows);
    const size_t most = TFC_MIN(fitting, TFC_MOST_BLOCK_ROWS) / tile_rows * tile_rows;
    const size_t blocks = TFC_MAX(tfc_divide_up(a->group_rows, most), tfc_divide_up(threads, a->groups));
    a->block_rows = TFC_MIN(a->group_rows, tfc_round_up(tfc_divide_up(a->group_rows, blocks), tile_rows));
    a->blocks = tfc_divide_up(a->group_rows, a->block_rows);
    a->packs_keys = a->group_rows > DOT_PRODUCT_ROWS || a->key_view.inner_stride != 1;
    a->packs_values = a->group_rows > IN_PLACE_TILES * gemm->tile_rows || a->value_view.inner_stride != 1 ||
                      a->value_view.key_stride == 0 || a->width % gemm->lanes != 0 || a->keys > gemm->unpacked_depth;
}

/* Each thread gets a bundle of its own if it can, so that no keys are packed twice. */
static void choose_bundles(attention *a, size_t threads) {
    size_t sharing = 1;
    for (int i = 0; a->blocks > 1 && i < a->program->step_count; i++) {
        const tfc_score_operation *s = &a->program->steps[i];
        if (s->kind == TFC_SCORES_OPERAND && s->varies_by_query && s->view.rank > 1 && s->view.strides[1] == 0 &&
            s->view.sizes[0] == a->group_rows)
            sharing = TFC_MAX(sharing, s->view.sizes[1]);
    }
    const size_t groups_per_slot = a->shared_rows / a->group_rows;
    const size_t fitting = TFC_MAX(BUNDLE_ELEMENTS / a->keys / (a->depth + a->width), 1) * groups_per_slot;
    a->bundle_groups = TFC_MIN(TFC_MIN(sharing, fitting), tfc_divide_up(a->groups, threads));
    // NOLINTNEXTLINE(clang-analyzer-core.DivideZero): there is at least one group, and 1 divides anything
    while (sharing % a->bundle_groups != 0)
        a->bundle_groups--;
    const bool straddles_slots = a->bundle_groups % groups_per_slot != 0 && groups_per_slot % a->bundle_groups != 0;
    a->slots = tfc_divide_up(a->bundle_groups, groups_per_slot) + straddles_slots;
}

static void divide_work(attention *a, const tfc_runtime *runtime, size_t rows) {
    const tfc_gemm_kernels *gemm = runtime->isa->gemm;
    const size_t threads = (size_t)tfc_pool_width(runtime->pool);
    a->shared_rows = greatest_common_divisor(shared_rows(&a->key_view), shared_rows(&a->value_view));
    a->group_rows = a->shared_rows;
    a->is_aligned = align_groups_with_operands(a, LEAST_BLOCK_TILES * gemm->tile_rows);
    a->key_rounding = tfc_choose_varying_rounding(runtime, a->shared_rows, a->depth, a->keys);
    a->value_rounding = tfc_choose_varying_rounding(runtime, a->shared_rows, a->keys, a->width);
    choose_blocks(a, gemm, rows, threads);
    choose_bundles(a, threads);
    a->skips_keys = a->is_aligned && a->keys >= LEAST_SKIPPING_KEYS && tfc_may_mask_keys(a->program);
    if (a->skips_keys && tfc_rounds(&a->value_rounding))
        a->value_rounding.blocks = tfc_blocks_of_length(a->value_rounding.kernels, a->keys, SKIPPED_BLOCK_KEYS);
    /* Packed keys are padded with zeros to whole vectors, and rows of scores are faster with that padding too. */
    const bool pads = a->packs_keys && a->depth > 0;
    tfc_set_score_blocks(a->program, a->block_rows, pads ? tfc_round_up(a->keys, gemm->lanes) : a->keys);
}

/* The weights of the values must be bfloat16 numbers too, as they are if the last step rounds them. */
static void choose_pairs(attention *a, const tfc_runtime *runtime) {
    const tfc_gemm_kernels *kernels = tfc_narrow_product_kernels(runtime, TF_BFLOAT16, true);
    if (!kernels || !kernels->repack_floats || !a->packs_keys || !a->packs_values || a->skips_keys || a->depth == 0 ||
        tfc_rounds(&a->key_rounding) || tfc_rounds(&a->value_rounding))
        return;
    const tfc_loop rounding = runtime->isa->elementwise->loops[kernels->rounding];
    if (!tfc_leave_last_rounding(a->program, rounding))
        return;
    a->paired = kernels;
    a->rounds_scores = tfc_leave_first_rounding(a->program, rounding);
    tfc_score_program *p = a->program;
    p->ends_in_bfloats = runtime->isa->normalization->softmax_to_bfloats && p->softmax == p->step_count - 2 &&
                         p->stride <= TFC_SOFTMAX_SHORT_ROW;
}

static bool takes_pairs(const attention *a) {
    return TFC_TYPE_KERNELS && a->paired;
}

static TF_Code attention_prepare(tfc_infer *c) {
    int64_t *numbers;
    TFC_TRY(tfc_input_ints(c, TFC_ATTENTION_LAYOUT, &numbers));
    if (!numbers)
        return TF_OK;
    attention *a = tfc_new_state(c, sizeof *a);
    if (!a)
        return tfc_out_of_memory(c->status);
    *a = (attention){.keys = (size_t)numbers[0], .depth = (size_t)numbers[1], .width = (size_t)numbers[2]};
    const int64_t *layout = numbers + 3, count = tfc_shape_count(c->out[0].shape);
    if (count <= 0 || a->keys == 0)
        return TF_OK;
    a->output_view = tfc_read_row_view(&layout);
    a->query_view = tfc_read_row_view(&layout);
    a->key_view = tfc_read_row_view(&layout);
    a->value_view = tfc_read_row_view(&layout);
    if (!(a->program = tfc_prepare_scores(c, a->keys, layout)))
        return tfc_out_of_memory(c->status);
    const size_t rows = (size_t)count / a->width;
    divide_work(a, c->runtime, rows);
    if (TFC_TYPE_KERNELS && tfc_attr_bool(c->attrs, "holds_bfloat16"))
        choose_pairs(a, c->runtime);
    c->flops = 2.0 * (double)rows * (double)a->keys * (double)(a->depth + a->width);
    return TF_OK;
}

static const float *row_of(const tfc_tensor *tensor, const tfc_row_view *view, size_t row) {
    size_t offset;
    tfc_locate_rows(view, row, 1, &offset);
    return (const float *)tensor->data + offset;
}

static const float *pack_once(const tfc_call *k, const tfc_rounding *rounding, const tfc_matrix *matrix, packed *held) {
    if (held->source == matrix->data)
        return held->panels;
    if (tfc_rounds(rounding))
        tfc_round_run(rounding, matrix, held->panels, 0, 1);
    else
        k->isa->gemm->pack(matrix, held->panels, 0, matrix->rows);
    const attention *a = k->state;
    if (takes_pairs(a))
        a->paired->repack_floats(held->panels, matrix->rows, matrix->columns);
    held->source = matrix->data;
    return held->panels;
}

/* The queries go to `pairs` in runs that are evenly spaced. */
static void score_in_pairs(const attention *a, tfc_gemm product, float *pairs) {
    const size_t *rows = product.a_rows;
    for (size_t first = 0, end = 1; first < product.m; first = end++) {
        const size_t stride = end < product.m && rows[end] > rows[first] ? rows[end] - rows[first] : 0;
        while (end < product.m && rows[end] == rows[end - 1] + stride)
            end++;
        const tfc_matrix run = {(const float *)product.a + rows[first], end - first, a->depth, stride, 1};
        a->paired->gather(&run, pairs + first * a->depth);
    }
    product.a = pairs;
    product.a_stride = a->depth;
    product.a_rows = NULL;
    product.rounds = a->rounds_scores;
    a->paired->multiply(&product);
}

static void score_block(const tfc_call *k, const workspace *w, packed *held, const tfc_score_rows *block) {
    const attention *a = k->state;
    const size_t length = block->span.end - block->span.begin;
    if (a->depth == 0) {
        memset(block->scores, 0, block->count * length * sizeof *block->scores);
        return;
    }
    const tfc_gemm_kernels *gemm = k->isa->gemm;
    const float *queries = k->in[TFC_QUERIES]->data, *keys = row_of(k->in[TFC_KEYS], &a->key_view, block->first);
    size_t rows[TFC_MOST_BLOCK_ROWS];
    tfc_locate_rows(&a->query_view, block->first, block->count, rows);
    if (!a->packs_keys) {
        const tfc_matrix matrix = {keys, a->keys, a->depth, a->key_view.key_stride, 1};
        for (size_t i = 0; i < block->count; i++)
            gemm->dot_rows(&matrix, queries + rows[i], block->scores + i * length, 1);
        return;
    }
    const tfc_matrix transposed = {keys, a->depth, a->keys, a->key_view.inner_stride, a->key_view.key_stride};
    const tfc_gemm product = {
        .m = block->count,
        .n = length,
        .depth = a->depth,
        .taps = 1,
        .a = queries,
        .a_rows = rows,
        .b = pack_once(k, &a->key_rounding, &transposed, held) +
             tfc_packed_size(gemm, tfc_packed_depth(&a->key_rounding, a->depth), block->span.begin),
        .c = block->scores,
        .c_stride = length,
        .steps = TFC_NO_STEPS,
    };
    if (tfc_rounds(&a->key_rounding))
        tfc_round_and_multiply_block(&a->key_rounding, product, 0, w->rounded_rows);
    else if (takes_pairs(a))
        score_in_pairs(a, product, (float *)w->rounded_rows);
    else
        gemm->multiply(&product);
}

static void mix_values(const tfc_call *k, const workspace *w, packed *held, const tfc_score_rows *block) {
    const attention *a = k->state;
    const tfc_gemm_kernels *gemm = k->isa->gemm;
    const tfc_row_view *view = &a->value_view;
    const tfc_matrix values = {row_of(k->in[TFC_VALUES], view, block->first), a->keys, a->width, view->key_stride,
                               view->inner_stride};
    const float *matrix = a->packs_values ? pack_once(k, &a->value_rounding, &values, held) : values.data;
    size_t rows[TFC_MOST_BLOCK_ROWS];
    tfc_locate_rows(&a->output_view, block->first, block->count, rows);
    tfc_gemm product = {
        .m = block->count,
        .n = a->width,
        .depth = TFC_MIN(block->span.end, a->keys) - block->span.begin,
        .taps = 1,
        .a = block->scores,
        .a_stride = block->span.end - block->span.begin,
        .b = matrix,
        .b_stride = a->packs_values ? 0 : values.row_stride,
        .c = k->out[0]->data,
        .c_rows = rows,
        .steps = TFC_NO_STEPS,
    };
    if (tfc_rounds(&a->value_rounding)) {
        tfc_round_and_multiply_block(&a->value_rounding, product, block->span.begin, w->rounded_rows);
        return;
    }
    if (takes_pairs(a)) {
        if (!a->program->ends_in_bfloats) {
            a->paired->gather(&(tfc_matrix){product.a, product.m, product.depth, product.a_stride, 1}, block->scores);
            product.a_stride = product.depth;
        }
        a->paired->multiply(&product);
        return;
    }
    /* Only within one panel are the values of a span of keys a packed matrix of their own. */
    const size_t most_columns = product.depth < a->keys ? gemm->panel_width : a->width;
    for (size_t column = 0; column < a->width; column += most_columns) {
        product.n = TFC_MIN(most_columns, a->width - column);
        product.b =
            matrix + tfc_packed_size(gemm, a->keys, column) + tfc_packed_size(gemm, block->span.begin, product.n);
        product.c = (float *)k->out[0]->data + column;
        gemm->multiply(&product);
    }
}

static tfc_key_span in_whole_blocks(const attention *a, tfc_key_span span) {
    if (!tfc_rounds(&a->value_rounding))
        return span;
    return (tfc_key_span){span.begin - span.begin % SKIPPED_BLOCK_KEYS,
                          TFC_MIN(tfc_round_up(span.end, SKIPPED_BLOCK_KEYS), a->program->stride)};
}

static void attend(void *context, size_t begin, size_t end, int worker) {
    const job *j = context;
    const attention *a = j->k->state;
    workspace *w = &j->workspaces[worker];
    for (size_t item = begin; item < end; item++) {
        const size_t turn = item / a->bundle_groups;
        const size_t group = turn / a->blocks * a->bundle_groups + item % a->bundle_groups;
        const size_t within = turn % a->blocks * a->block_rows;
        const size_t first = group * a->group_rows + within, count = TFC_MIN(a->block_rows, a->group_rows - within);
        const bool repeats_masks = a->is_aligned && tfc_start_score_block(a->program, w->finder.memory, first, count);
        if (a->skips_keys && !repeats_masks)
            w->span = in_whole_blocks(a, tfc_find_live_keys(j->k, &w->finder, first, count, w->scores));
        const tfc_score_rows block = {first, count, w->span, w->scores};
        slot *held = &w->slots[first / a->shared_rows % a->slots];
        score_block(j->k, w, &held->keys, &block);
        tfc_weigh_scores(j->k, a->program, w->finder.memory, &block);
        mix_values(j->k, w, &held->values, &block);
    }
}

static bool reserve_workspace(const tfc_call *k, workspace *w) {
    const attention *a = k->state;
    const size_t lanes = k->isa->gemm->lanes;
    const size_t key_rows = tfc_packed_depth(&a->key_rounding, a->depth);
    const size_t value_rows = tfc_packed_depth(&a->value_rounding, a->keys);
    const size_t score_rows = TFC_MAX(a->block_rows, a->skips_keys ? TFC_FINDER_CHUNKS * a->program->chunk_rows : 0);
    const bool rounds = tfc_rounds(&a->key_rounding) || tfc_rounds(&a->value_rounding) || takes_pairs(a);
    *w = (workspace){
        .slots = tfc_scratch(k, a->slots, sizeof(slot)),
        .scores = tfc_scratch(k, a->program->stride, score_rows * sizeof(float)),
        .rounded_rows = tfc_scratch(k, rounds ? TFC_MAX(key_rows, value_rows) : 0, a->block_rows * sizeof(int32_t)),
        .span = {0, a->program->stride},
        .finder = {a->program, tfc_new_score_memory(k, a->program), a->depth},
    };
    for (size_t i = 0; w->slots && i < a->slots; i++) {
        w->slots[i] = (slot){
            .keys.panels = tfc_scratch(k, a->packs_keys ? tfc_round_up(a->keys, lanes) : 0, key_rows * sizeof(float)),
            .values.panels =
                tfc_scratch(k, a->packs_values ? value_rows : 0, tfc_round_up(a->width, lanes) * sizeof(float)),
        };
        if (!w->slots[i].keys.panels || !w->slots[i].values.panels)
            return false;
    }
    return w->slots && w->scores && w->rounded_rows && w->finder.memory;
}

static TF_Code attention_run(const tfc_call *k) {
    const attention *a = k->state;
    if (!a->program) {
        tfc_clear_elements(TF_FLOAT, k->out[0]->data, k->out[0]->count);
        return TF_OK;
    }
    const int workers = tfc_pool_width(k->pool);
    job j = {k, tfc_scratch(k, (size_t)workers, sizeof(workspace))};
    if (!j.workspaces)
        return TF_RESOURCE_EXHAUSTED;
    for (int i = 0; i < workers; i++)
        if (!reserve_workspace(k, &j.workspaces[i]))
            return TF_RESOURCE_EXHAUSTED;
    /* Two vectors are multiplied in a cycle, and loading the keys and values takes as long as a few rows do. */
    const size_t cycles = (a->block_rows + 3) * a->keys * (1 + (a->depth + a->width) / (2 * k->isa->gemm->lanes));
    tfc_parallel_for(k->pool, a->groups * a->blocks, cycles, attend, &j);
    return TF_OK;
}

const tfc_op tfc_op__Attention = {
    .flags = TFC_OP_PURE | TFC_OP_TAKES_SYMBOLS,
    .shape = attention_shape,
    .prepare = attention_prepare,
    .run = attention_run,
    .signature = "_Attention(inputs: Tin) -> (output: float) {Tin: list(type); kinds: list(int); ops: list(string); "
                 "parameters: list(float); types: list(type); operands: list(int); holds_bfloat16: bool = false}",
};
