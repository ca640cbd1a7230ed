/* Rounds a weight when it is packed, and an input a few rows at a time, just before they are multiplied. */
#include "compute/product/rounding.h"

enum {
    /* With less, rounding the inputs and scaling the sums take the time that the integers save. */
    LEAST_DEPTH = 32,
    LEAST_COLUMNS = 32,
    LEAST_WEIGHTS = 4096,

    CHUNK_WORDS = 1 << 16, /* Of A, rounded at a time for each thread. */
    CHUNK_TILES = 16,      /* A chunk has a multiple of this many for each thread. */
};

tfc_rounding tfc_choose_rounding(const tfc_infer *c, int input, size_t runs, size_t depth, size_t columns) {
    const tfc_integer_kernels *kernels = c->runtime->rounding;
    if (!kernels || !tfc_input_is_weight(c, input) || c->in[input].dtype != TF_FLOAT || c->out[0].dtype != TF_FLOAT ||
        depth < LEAST_DEPTH || columns < LEAST_COLUMNS || runs * depth * columns < LEAST_WEIGHTS)
        return (tfc_rounding){0};
    return (tfc_rounding){kernels, tfc_blocks_of(kernels, depth)};
}

/* ---- Weights ---- */

typedef struct weight_recipe {
    tfc_rounding rounding;
    tfc_nested_axes rows, columns;
} weight_recipe;

static size_t packed_rows(const weight_recipe *r) {
    return tfc_nested_length(&r->rows) / r->rounding.blocks.numbers * tfc_run_words(&r->rounding.blocks);
}

/* Copies the elements at the given rows of one strip, and zeros for any columns that it lacks. */
static void gather_strip(const weight_recipe *r, const float *plain, const size_t *row_offsets, size_t rows,
                         size_t first_column, float *dense) {
    const size_t lanes = r->rounding.kernels->gemm.lanes;
    const size_t columns = TFC_MIN(lanes, tfc_nested_length(&r->columns) - first_column);
    size_t offsets[TFC_WIDEST_STRIP];
    bool is_contiguous = true;
    for (size_t j = 0; j < columns; j++) {
        offsets[j] = tfc_nested_offset(&r->columns, first_column + j);
        is_contiguous &= offsets[j] == offsets[0] + j;
    }
    if (columns < lanes)
        memset(dense, 0, rows * lanes * sizeof *dense);
    for (size_t i = 0; i < rows; i++, dense += lanes) {
        const float *row = plain + row_offsets[i];
        if (is_contiguous)
            memcpy(dense, row + offsets[0], columns * sizeof *dense);
        for (size_t j = 0; !is_contiguous && j < columns; j++)
            dense[j] = row[offsets[j]];
    }
}

/* Rounds one block of every strip. `packed` is where it starts in the first. */
static void round_block(const weight_recipe *r, const float *plain, size_t first_row, size_t rows, int32_t *packed) {
    const tfc_integer_kernels *kernels = r->rounding.kernels;
    const size_t lanes = kernels->gemm.lanes, length = r->rounding.blocks.length, strip_rows = packed_rows(r);
    size_t row_offsets[TFC_LONGEST_BLOCK];
    float dense[TFC_LONGEST_BLOCK * TFC_WIDEST_STRIP];
    for (size_t i = 0; i < rows; i++)
        row_offsets[i] = tfc_nested_offset(&r->rows, first_row + i);
    memset(dense + rows * lanes, 0, (length - rows) * lanes * sizeof *dense);
    for (size_t column = 0; column < tfc_nested_length(&r->columns); column += lanes) {
        gather_strip(r, plain, row_offsets, rows, column, dense);
        kernels->round_strip(dense, length, packed + column * strip_rows);
    }
}

static void pack(const void *recipe, const void *plain, void *packed) {
    weight_recipe r;
    memcpy(&r, recipe, sizeof r);
    const tfc_blocks *blocks = &r.rounding.blocks;
    int32_t *block = packed;
    for (size_t run = 0; run < tfc_nested_length(&r.rows); run += blocks->numbers) {
        for (size_t first = 0; first < blocks->numbers; first += blocks->length) {
            round_block(&r, plain, run + first, TFC_MIN(blocks->length, blocks->numbers - first), block);
            block += blocks->words * r.rounding.kernels->gemm.lanes;
        }
    }
}

TF_Code tfc_round_weight(tfc_infer *c, int input, const tfc_rounding *rounding, const tfc_nested_axes *rows,
                         const tfc_nested_axes *columns, const void **packed) {
    const weight_recipe recipe = {*rounding, *rows, *columns};
    const tfc_packing packing = {
        .recipe = {(const char *)&recipe, sizeof recipe},
        .size = rounding->kernels->gemm.packed_bytes(packed_rows(&recipe), tfc_nested_length(columns)),
        .pack = pack,
        .is_rounded = true,
    };
    return tfc_pack_input(c, input, &packing, packed);
}

/* ---- Inputs ---- */

/* The same rows of each distinct matrix of A. Rounded, they follow one another. */
typedef struct chunk {
    const tfc_rounding *rounding;
    int rank;
    tfc_product_axis *axes; /* Those of the batch along which A changes. */
    size_t matrices, rows, row_stride;
    const float *x;
    int32_t *words;
} chunk;

static void round_rows(void *context, size_t begin, size_t end, int worker) {
    (void)worker;
    const chunk *c = context;
    const tfc_blocks *blocks = &c->rounding->blocks;
    for (size_t item = begin, count; item < end; item += count) {
        const size_t row = item % c->rows, matrix = tfc_product_offsets(c->rank, c->axes, item / c->rows).a;
        count = TFC_MIN(c->rows - row, end - item);
        c->rounding->kernels->round_rows(c->x + matrix + row * c->row_stride, count, c->row_stride, blocks,
                                         c->words + item * tfc_run_words(blocks));
    }
}

/* The batch of the product, with the strides that A has in the chunk. */
static void restride_batch(const tfc_product *product, size_t matrix_words, tfc_product_axis *batch) {
    size_t stride = matrix_words;
    for (int i = product->batch_rank - 1; i >= 0; i--) {
        batch[i] = product->batch[i];
        if (batch[i].a != 0) {
            batch[i].a = stride;
            stride *= batch[i].size;
        }
    }
}

TF_Code tfc_round_and_multiply(const tfc_call *k, const tfc_product *product, const tfc_rounding *rounding,
                               const tfc_epilogue *epilogue, size_t position) {
    tfc_product_axis *batch = tfc_scratch(k, 2 * (size_t)product->batch_rank, sizeof *batch);
    if (!batch)
        return TF_RESOURCE_EXHAUSTED;
    chunk c = {rounding, .axes = batch + product->batch_rank, .matrices = 1, .row_stride = product->a.row_stride};
    for (int i = 0; i < product->batch_rank; i++) {
        if (product->batch[i].a != 0) {
            c.axes[c.rank++] = product->batch[i];
            c.matrices *= product->batch[i].size;
        }
    }
    const size_t words = tfc_run_words(&rounding->blocks), unit = CHUNK_TILES * rounding->kernels->gemm.tile_rows;
    const size_t most_rows =
        (size_t)tfc_pool_width(k->pool) * tfc_round_up(CHUNK_WORDS / (words * c.matrices) + 1, unit);
    if (!(c.words = tfc_scratch(k, c.matrices * TFC_MIN(product->m, most_rows + unit), words * sizeof *c.words)))
        return TF_RESOURCE_EXHAUSTED;

    tfc_product rounded = *product;
    rounded.depth = words;
    rounded.a = tfc_dense_factor(c.words, words, false);
    rounded.batch = batch;
    for (size_t row = 0; row < product->m; row += c.rows) {
        /* A short remainder joins the last chunk. */
        rounded.m = c.rows = product->m - row <= most_rows + unit ? product->m - row : most_rows;
        c.x = (const float *)product->a.data + row * c.row_stride;
        tfc_parallel_for(k->pool, c.matrices * c.rows, product->depth / 4, round_rows, &c);
        restride_batch(product, c.rows * words, batch);
        rounded.c = (float *)product->c + row * product->c_stride;
        const tfc_product_extras extras = tfc_rounded_extras(rounding, epilogue, position + row * product->c_stride);
        TFC_TRY(tfc_multiply_tiles(k, &rounded, &extras));
    }
    return TF_OK;
}
