/* _ByteProduct: int8 rows times a matrix of int8 weights. Each sum is exact in 32 bits, and is then made a float.
 * Both operands are put in the form of kernels/integer/integer.h, as one block with a scale of 1. */
#include "compute/product/tiled_product.h"
#include "kernels/integer/integer.h"

typedef struct layout {
    const tfc_integer_kernels *kernels;
    size_t depth, columns;
    size_t words; /* In a row of A or a column of B, with its header. */
} layout;

typedef struct byte_product {
    layout layout;
    const void *packed; /* NULL if B is no weight. */
} byte_product;

static const float unit_scale = 1;

static size_t numbers_in_word(const tfc_integer_kernels *kernels) {
    return 32 / kernels->bits;
}

/* Without a dot product of bytes, the 8-bit kernels cannot take the whole range of int8. */
static const tfc_integer_kernels *choose_kernels(const tfc_runtime *runtime) {
    const tfc_integer_kernels *bytes = tfc_integer_kernels_for(runtime->isa, 8, runtime->isa_extensions);
    const bool has_dot_product = bytes != tfc_integer_kernels_for(runtime->isa, 8, false);
    return has_dot_product ? bytes : tfc_integer_kernels_for(runtime->isa, 16, runtime->isa_extensions);
}

/* ---- B ---- */

static size_t packed_bytes(const layout *l) {
    return l->kernels->gemm.packed_bytes(l->words, l->columns);
}

/* In words, for the first column of a strip. */
static size_t word_of_row(const layout *l, size_t row) {
    return (l->kernels->header_words + row / numbers_in_word(l->kernels)) * l->kernels->gemm.lanes;
}

static void pack_strip(const layout *l, const int8_t *b, size_t columns, uint32_t *strip) {
    const size_t lanes = l->kernels->gemm.lanes, bits = l->kernels->bits;
    uint32_t sums[TFC_WIDEST_STRIP] = {0};
    for (size_t row = 0; row < l->depth; row++, b += l->columns) {
        uint32_t *words = strip + word_of_row(l, row);
        const uint32_t shift = (uint32_t)(row * bits % 32), mask = (1U << bits) - 1;
        for (size_t j = 0; j < columns; j++) {
            words[j] |= ((uint32_t)b[j] & mask) << shift;
            sums[j] += (uint32_t)b[j];
        }
    }
    for (size_t j = 0; j < columns; j++) {
        memcpy(&strip[TFC_SCALE_WORD * lanes + j], &unit_scale, sizeof unit_scale);
        if (bits == 8)
            strip[TFC_ZERO_POINT_WORD * lanes + j] = sums[j];
    }
}

static void pack(const void *recipe, const void *plain, void *packed) {
    layout l;
    memcpy(&l, recipe, sizeof l);
    const size_t lanes = l.kernels->gemm.lanes;
    memset(packed, 0, packed_bytes(&l));
    for (size_t first = 0; first < l.columns; first += lanes)
        pack_strip(&l, (const int8_t *)plain + first, TFC_MIN(lanes, l.columns - first),
                   (uint32_t *)packed + first * l.words);
}

static void unpack(const void *recipe, const void *packed, void *plain) {
    layout l;
    memcpy(&l, recipe, sizeof l);
    const size_t lanes = l.kernels->gemm.lanes;
    for (size_t row = 0; row < l.depth; row++) {
        const uint32_t *words = (const uint32_t *)packed + word_of_row(&l, row);
        for (size_t j = 0; j < l.columns; j++)
            ((uint8_t *)plain)[row * l.columns + j] =
                (uint8_t)(words[(j - j % lanes) * l.words + j % lanes] >> row * l.kernels->bits % 32);
    }
}

/* ---- A ---- */

/* Kernels that take unsigned bytes get them with a zero point. */
static void write_row(const layout *l, const int8_t *restrict a, int32_t *restrict row) {
    const size_t depth = l->depth;
    void *numbers = row + l->kernels->header_words;
    memcpy(&row[TFC_SCALE_WORD], &unit_scale, sizeof unit_scale);
    row[l->words - 1] = 0;
    if (l->kernels->bits == 16) {
        for (size_t i = 0; i < depth; i++)
            memcpy((int16_t *)numbers + i, &(int16_t){a[i]}, sizeof(int16_t));
        return;
    }
    const int zero_point = l->kernels->lowest_input - INT8_MIN;
    row[TFC_ZERO_POINT_WORD] = -zero_point;
    for (size_t i = 0; i < depth; i++)
        ((uint8_t *)numbers)[i] = (uint8_t)(a[i] + zero_point);
}

/* ---- The op ---- */

static TF_Code byte_product_shape(tfc_infer *c) {
    TFC_TRY(tfc_require_min_rank(c, 0, 2));
    TFC_TRY(tfc_require_rank(c, 1, 2));
    const tfc_shape a = tfc_input_shape(c, 0), b = tfc_input_shape(c, 1);
    int64_t depth, *dims;
    TFC_TRY(tfc_merge_dims(c, tfc_shape_dim(a, -1), tfc_shape_dim(b, 0), &depth));
    TFC_TRY(tfc_edit_output_shape(c, 0, a, &dims));
    if (dims)
        dims[a.rank - 1] = tfc_shape_dim(b, 1);
    return TF_OK;
}

static TF_Code byte_product_prepare(tfc_infer *c) {
    byte_product *state = tfc_new_state(c, sizeof *state);
    if (!state)
        return tfc_out_of_memory(c->status);
    const tfc_shape b = tfc_input_shape(c, 1);
    layout *l = &state->layout;
    *l = (layout){choose_kernels(c->runtime), (size_t)b.dims[0], (size_t)b.dims[1]};
    l->words = l->kernels->header_words + tfc_divide_up(l->depth, numbers_in_word(l->kernels));
    c->flops = 2.0 * (double)tfc_shape_count(c->out[0].shape) * (double)l->depth;
    const tfc_packing packing = {{(const char *)l, sizeof *l}, packed_bytes(l), .pack = pack, .unpack = unpack};
    return tfc_input_is_weight(c, 1) ? tfc_pack_input(c, 1, &packing, &state->packed) : TF_OK;
}

static TF_Code byte_product_run(const tfc_call *k) {
    const byte_product *state = k->state;
    const layout *l = &state->layout;
    if (k->out[0]->count == 0)
        return TF_OK;
    const size_t rows = k->out[0]->count / l->columns;
    int32_t *a = tfc_scratch(k, rows, l->words * sizeof *a);
    void *b = state->packed ? NULL : tfc_scratch(k, packed_bytes(l), 1);
    if (!a || (!state->packed && !b))
        return TF_RESOURCE_EXHAUSTED;
    if (b)
        pack(l, k->in[1]->data, b);
    for (size_t i = 0; i < rows; i++)
        write_row(l, tfc_tensor_at(k->in[0], i * l->depth), a + i * l->words);
    const tfc_product product = {
        .dtype = TF_FLOAT,
        .m = rows,
        .n = l->columns,
        .depth = l->words,
        .a = tfc_dense_factor(a, l->words, false),
        .b.data = b ? b : state->packed,
        .c = k->out[0]->data,
        .c_stride = l->columns,
    };
    return tfc_multiply_tiles(
        k, &product,
        &(tfc_product_extras){&l->kernels->gemm, &tfc_no_epilogue, .is_packed = true, .block_words = l->words});
}

/* B is not empty. A build that leaves out the kernels for other types never makes this op. */
const tfc_op tfc_op__ByteProduct = {
    .flags = TFC_OP_PURE | TFC_OP_TAKES_SYMBOLS,
    .shape = byte_product_shape,
    .prepare = TFC_TYPE_KERNELS ? byte_product_prepare : NULL,
    .run = TFC_TYPE_KERNELS ? byte_product_run : NULL,
    .signature = "_ByteProduct(a: int8, b: int8) -> (output: float)",
};
