/* _Attention. A group is the rows that share their keys and values: one head's, or those of several grouped heads. A
 * worker packs those once, and takes the group's rows through both products a block at a time. A block holds whole
 * rows, so each softmax is the graph's own, and so is what a fully masked row gives. */
#include "compute/product/rounding.h"
#include "ops/fused/scores.h"

enum {
    BLOCK_ELEMENTS = 32768, /* Of the scores, which share L2 with the keys and the values. */
    LEAST_BLOCK_TILES = 8,  /* Fewer would not hide the fetching of those. */
    DOT_PRODUCT_ROWS = 2,   /* For this few rows, it does not pay to pack the keys. */
    IN_PLACE_TILES = 2,     /* For this few, it does not pay to pack the values. */
};

typedef struct attention {
    size_t keys, depth, width;
    tfc_row_view output_view, query_view, key_view, value_view;
    size_t groups, group_rows, blocks, block_rows; /* `blocks` is for one group. */
    bool packs_keys, packs_values;
    tfc_rounding key_rounding, value_rounding; /* Only what is packed is rounded. */
    const tfc_score_program *program;
} attention;

/* A packed matrix, and where it came from. */
typedef struct packed {
    const void *source;
    float *panels;
} packed;

typedef struct workspace {
    packed keys, values;
    float *scores;
    int32_t *rounded_rows;
    tfc_score_memory *memory;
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

static void choose_blocks(attention *a, const tfc_gemm_kernels *gemm, size_t rows, size_t threads) {
    a->group_rows = greatest_common_divisor(shared_rows(&a->key_view), shared_rows(&a->value_view));
    // NOLINTNEXTLINE(clang-analyzer-core.DivideZero): the output is not empty, so no view has an axis of size 0
    a->groups = rows / a->group_rows;
    const size_t fitting = TFC_MAX(BLOCK_ELEMENTS / a->keys, LEAST_BLOCK_TILES * gemm->tile_rows);
    const size_t most = TFC_MIN(fitting, TFC_MOST_BLOCK_ROWS) / gemm->tile_rows * gemm->tile_rows;
    const size_t blocks = TFC_MAX(tfc_divide_up(a->group_rows, most), tfc_divide_up(threads, a->groups));
    a->block_rows = TFC_MIN(a->group_rows, tfc_round_up(tfc_divide_up(a->group_rows, blocks), gemm->tile_rows));
    a->blocks = tfc_divide_up(a->group_rows, a->block_rows);
    a->packs_keys = a->group_rows > DOT_PRODUCT_ROWS || a->key_view.inner_stride != 1;
    a->packs_values = a->group_rows > IN_PLACE_TILES * gemm->tile_rows || a->value_view.inner_stride != 1 ||
                      a->value_view.key_stride == 0 || a->width % gemm->lanes != 0 || a->keys > gemm->unpacked_depth;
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
    const size_t rows = (size_t)count / a->width;
    choose_blocks(a, c->runtime->isa->gemm, rows, (size_t)tfc_pool_width(c->runtime->pool));
    a->key_rounding = tfc_choose_varying_rounding(c->runtime, a->group_rows, a->depth, a->keys);
    a->value_rounding = tfc_choose_varying_rounding(c->runtime, a->group_rows, a->keys, a->width);
    c->flops = 2.0 * (double)rows * (double)a->keys * (double)(a->depth + a->width);
    a->program = tfc_prepare_scores(c, (tfc_score_blocks){a->blocks, a->block_rows, a->keys}, layout);
    return a->program ? TF_OK : tfc_out_of_memory(c->status);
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
    held->source = matrix->data;
    return held->panels;
}

static void multiply(const tfc_call *k, const tfc_rounding *rounding, const workspace *w, const tfc_gemm *product) {
    if (tfc_rounds(rounding))
        tfc_round_and_multiply_block(rounding, *product, w->rounded_rows);
    else
        k->isa->gemm->multiply(product);
}

static void score_block(const tfc_call *k, workspace *w, size_t first, size_t count) {
    const attention *a = k->state;
    if (a->depth == 0) {
        memset(w->scores, 0, count * a->keys * sizeof *w->scores);
        return;
    }
    const tfc_gemm_kernels *gemm = k->isa->gemm;
    const float *queries = k->in[TFC_QUERIES]->data, *keys = row_of(k->in[TFC_KEYS], &a->key_view, first);
    size_t rows[TFC_MOST_BLOCK_ROWS];
    tfc_locate_rows(&a->query_view, first, count, rows);
    if (!a->packs_keys) {
        const tfc_matrix matrix = {keys, a->keys, a->depth, a->key_view.key_stride, 1};
        for (size_t i = 0; i < count; i++)
            gemm->dot_rows(&matrix, queries + rows[i], w->scores + i * a->keys, 1);
        return;
    }
    const tfc_matrix transposed = {keys, a->depth, a->keys, a->key_view.inner_stride, a->key_view.key_stride};
    const tfc_gemm product = {
        .m = count,
        .n = a->keys,
        .depth = a->depth,
        .taps = 1,
        .a = queries,
        .a_rows = rows,
        .b = pack_once(k, &a->key_rounding, &transposed, &w->keys),
        .c = w->scores,
        .c_stride = a->keys,
        .steps = TFC_NO_STEPS,
    };
    multiply(k, &a->key_rounding, w, &product);
}

static void mix_values(const tfc_call *k, workspace *w, size_t first, size_t count) {
    const attention *a = k->state;
    const tfc_row_view *view = &a->value_view;
    const tfc_matrix values = {row_of(k->in[TFC_VALUES], view, first), a->keys, a->width, view->key_stride,
                               view->inner_stride};
    size_t rows[TFC_MOST_BLOCK_ROWS];
    tfc_locate_rows(&a->output_view, first, count, rows);
    const tfc_gemm product = {
        .m = count,
        .n = a->width,
        .depth = a->keys,
        .taps = 1,
        .a = w->scores,
        .a_stride = a->keys,
        .b = a->packs_values ? pack_once(k, &a->value_rounding, &values, &w->values) : values.data,
        .b_stride = a->packs_values ? 0 : values.row_stride,
        .c = k->out[0]->data,
        .c_rows = rows,
        .steps = TFC_NO_STEPS,
    };
    multiply(k, &a->value_rounding, w, &product);
}

static void attend(void *context, size_t begin, size_t end, int worker) {
    const job *j = context;
    const attention *a = j->k->state;
    workspace *w = &j->workspaces[worker];
    for (size_t block = begin; block < end; block++) {
        const size_t within = block % a->blocks * a->block_rows, first = block / a->blocks * a->group_rows + within;
        const size_t count = TFC_MIN(a->block_rows, a->group_rows - within);
        score_block(j->k, w, first, count);
        tfc_weigh_scores(j->k, a->program, w->memory, block % a->blocks, first, count, w->scores);
        mix_values(j->k, w, first, count);
    }
}

static bool reserve_workspace(const tfc_call *k, workspace *w) {
    const attention *a = k->state;
    const size_t lanes = k->isa->gemm->lanes;
    const size_t key_rows = tfc_packed_depth(&a->key_rounding, a->depth);
    const size_t value_rows = tfc_packed_depth(&a->value_rounding, a->keys);
    const bool rounds = tfc_rounds(&a->key_rounding) || tfc_rounds(&a->value_rounding);
    *w = (workspace){
        .keys.panels = tfc_scratch(k, a->packs_keys ? tfc_round_up(a->keys, lanes) : 0, key_rows * sizeof(float)),
        .values.panels =
            tfc_scratch(k, a->packs_values ? value_rows : 0, tfc_round_up(a->width, lanes) * sizeof(float)),
        .scores = tfc_scratch(k, a->keys, a->block_rows * sizeof(float)),
        .rounded_rows = tfc_scratch(k, rounds ? TFC_MAX(key_rows, value_rows) : 0, a->block_rows * sizeof(int32_t)),
        .memory = tfc_new_score_memory(k, a->program),
    };
    return w->keys.panels && w->values.panels && w->scores && w->rounded_rows && w->memory;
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
                 "parameters: list(float); types: list(type); operands: list(int)}",
};
