/* Diagonals and bands of matrices. */
#include <inttypes.h>

#include "compute/strided.h"
#include "ops/array/gradients.h"

static TF_Code diag_shape(tfc_infer *c) {
    TFC_TRY(tfc_require_min_rank(c, 0, 1));
    return tfc_concat_shapes(c, tfc_input_shape(c, 0), tfc_input_shape(c, 0), &c->out[0].shape);
}

static TF_Code diag_run(const tfc_call *k) {
    const tfc_tensor *diagonal = k->in[0];
    TFC_TRY(tfc_fill(k, diagonal->dtype, k->out[0]->data, &tfc_zero_element, k->out[0]->count));
    return tfc_copy_rows(k, diagonal->dtype, k->out[0]->data, diagonal->count + 1, diagonal->data, 1, diagonal->count,
                         1);
}

const tfc_op tfc_op_Diag = {.flags = TFC_OP_PURE, .shape = diag_shape, .run = diag_run, .grad = tfc_adjoint_pair_grad};

static TF_Code diag_part_shape(tfc_infer *c) {
    const tfc_shape input = tfc_input_shape(c, 0);
    if (input.rank == 0 || input.rank % 2 == 1)
        return tfc_invalid(c, "the rank must be even and not 0, but the shape is %s", TFC_SHAPE_TEXT(input));
    return tfc_merge_shapes(c, tfc_shape_slice(input, 0, input.rank / 2),
                            tfc_shape_slice(input, input.rank / 2, input.rank), &c->out[0].shape);
}

static TF_Code diag_part_run(const tfc_call *k) {
    const tfc_tensor *diagonal = k->out[0];
    return tfc_copy_rows(k, diagonal->dtype, diagonal->data, 1, k->in[0]->data, diagonal->count + 1, diagonal->count,
                         1);
}

const tfc_op tfc_op_DiagPart = {
    .flags = TFC_OP_PURE, .shape = diag_part_shape, .run = diag_part_run, .grad = tfc_adjoint_pair_grad};

/* Diagonals are numbered upward from the main one. Packed, they are the rows of a matrix, the highest first. */
typedef struct band {
    int64_t lowest, highest;
} band;

/* The oldest ops have no such input, and mean the main diagonal. */
static band band_of(const tfc_tensor *bounds) {
    return bounds ? (band){tfc_tensor_int(bounds, 0), tfc_tensor_int(bounds, bounds->count - 1)} : (band){0, 0};
}

static TF_Code read_band(tfc_infer *c, int input, band *b, bool *known) {
    const tfc_tensor *bounds = NULL;
    if (input < c->input_count) {
        TFC_TRY(tfc_require_rank_in(c, input, 0, 1));
        bounds = tfc_input_value(c, input);
    }
    *known = bounds || input >= c->input_count;
    if (bounds && bounds->count != 1 && bounds->count != 2)
        return tfc_invalid(c, "k must have one or two elements, but has %zu", bounds->count);
    *b = band_of(bounds);
    if (b->lowest > b->highest)
        return tfc_invalid(c, "k must be in order, but is [%" PRId64 ",%" PRId64 "]", b->lowest, b->highest);
    return TF_OK;
}

static int64_t longest_diagonal(band b, int64_t rows, int64_t columns) {
    return TFC_MIN(rows + TFC_MIN(b.highest, 0), columns - TFC_MAX(b.lowest, 0));
}

/* The shape in which the band of these matrices is packed. */
static TF_Code packed_shape(tfc_infer *c, tfc_shape matrices, band b, tfc_shape *out) {
    const int64_t rows = tfc_shape_dim(matrices, -2), columns = tfc_shape_dim(matrices, -1);
    int64_t length = TFC_UNKNOWN;
    if (rows >= 0 && columns >= 0) {
        if ((b.lowest != 0 && (b.lowest <= -rows || b.lowest >= columns)) ||
            (b.highest != 0 && (b.highest <= -rows || b.highest >= columns)))
            return tfc_invalid(c, "diagonals %" PRId64 " to %" PRId64 " are not all within the shape %s", b.lowest,
                               b.highest, TFC_SHAPE_TEXT(matrices));
        length = longest_diagonal(b, rows, columns);
    }
    return tfc_concat_shapes(c, tfc_shape_slice(matrices, 0, matrices.rank - 2),
                             b.lowest == b.highest ? TFC_SHAPE(length) : TFC_SHAPE(b.highest - b.lowest + 1, length),
                             out);
}

/* Copies the band that an input names from its packed form into the matrices, or back if output 0 is the packed one. */
static TF_Code copy_band(const tfc_call *k, int input, const tfc_tensor *matrices, const tfc_tensor *packed) {
    if (matrices->count == 0 || packed->count == 0)
        return TF_OK;
    const band b = band_of(input < k->input_count ? k->in[input] : NULL);
    const int64_t rows = tfc_shape_dim(matrices->shape, -2), columns = tfc_shape_dim(matrices->shape, -1);
    const int64_t batch = (int64_t)matrices->count / (rows * columns), longest = tfc_shape_dim(packed->shape, -1);
    const int64_t packed_size = (int64_t)packed->count / batch;
    const bool both_right = tfc_attr_is(k->attrs, "align", "RIGHT_RIGHT");
    const bool upper_right = both_right || tfc_attr_is(k->attrs, "align", "RIGHT_LEFT");
    const bool lower_right = both_right || tfc_attr_is(k->attrs, "align", "LEFT_RIGHT");
    for (int64_t d = TFC_MAX(b.lowest, 1 - rows); d <= TFC_MIN(b.highest, columns - 1); d++) {
        const int64_t length = longest_diagonal((band){d, d}, rows, columns);
        const int64_t indent = (d > 0 ? upper_right : lower_right) ? longest - length : 0;
        void *in_packed = tfc_tensor_at(packed, (size_t)((b.highest - d) * longest + indent));
        void *in_matrix = tfc_tensor_at(matrices, (size_t)(d > 0 ? d : -d * columns));
        if (packed == k->out[0])
            TFC_TRY(tfc_copy_strided(k, packed->dtype, in_packed, in_matrix, 2,
                                     (tfc_axis[]){{batch, packed_size, rows * columns}, {length, 1, columns + 1}}));
        else
            TFC_TRY(tfc_copy_strided(k, packed->dtype, in_matrix, in_packed, 2,
                                     (tfc_axis[]){{batch, rows * columns, packed_size}, {length, columns + 1, 1}}));
    }
    return TF_OK;
}

/* With the last input, if the op has more than one. */
static TF_Code fill_with_padding(const tfc_call *k) {
    const void *padding = k->input_count > 1 ? k->in[k->input_count - 1]->data : &tfc_zero_element;
    return tfc_fill(k, k->out[0]->dtype, k->out[0]->data, padding, k->out[0]->count);
}

static TF_Code get_band_shape(tfc_infer *c) {
    band b;
    bool known;
    TFC_TRY(tfc_require_min_rank(c, 0, 2));
    TFC_TRY(tfc_require_scalars(c, 2, c->input_count - 2));
    TFC_TRY(read_band(c, 1, &b, &known));
    return known ? packed_shape(c, tfc_input_shape(c, 0), b, &c->out[0].shape) : TF_OK;
}

static TF_Code get_band_run(const tfc_call *k) {
    TFC_TRY(fill_with_padding(k));
    return copy_band(k, 1, k->in[0], k->out[0]);
}

#define GET_BAND_OP                                                                                                    \
    { .flags = TFC_OP_PURE, .shape = get_band_shape, .run = get_band_run }
const tfc_op tfc_op_BatchMatrixDiagPart = GET_BAND_OP;
const tfc_op tfc_op_MatrixDiagPart = GET_BAND_OP;
const tfc_op tfc_op_MatrixDiagPartV2 = GET_BAND_OP;
const tfc_op tfc_op_MatrixDiagPartV3 = GET_BAND_OP;

static TF_Code set_band_shape(tfc_infer *c) {
    tfc_shape matrices = tfc_input_shape(c, 0), packed;
    band b;
    bool known;
    TFC_TRY(tfc_require_min_rank(c, 0, 2));
    TFC_TRY(tfc_require_min_rank(c, 1, 1));
    TFC_TRY(read_band(c, 2, &b, &known));
    if (!known)
        return tfc_unchanged_shape(c);
    TFC_TRY(packed_shape(c, matrices, b, &packed));
    TFC_TRY(tfc_require_min_rank(c, 1, b.lowest == b.highest ? 1 : 2));
    TFC_TRY(tfc_when_run(c, tfc_merge_shapes(c, packed, tfc_input_shape(c, 1), &packed)));
    const tfc_shape batch = tfc_shape_slice(packed, 0, packed.rank - (b.lowest == b.highest ? 1 : 2));
    return tfc_concat_shapes(c, batch, TFC_SHAPE(tfc_shape_dim(matrices, -2), tfc_shape_dim(matrices, -1)),
                             &c->out[0].shape);
}

static TF_Code set_band_run(const tfc_call *k) {
    TFC_TRY(tfc_copy_elements(k->in[0]->dtype, k->out[0]->data, k->in[0]->data, k->in[0]->count, k->status));
    return copy_band(k, 2, k->out[0], k->in[1]);
}

#define SET_BAND_OP                                                                                                    \
    { .flags = TFC_OP_PURE, .shape = set_band_shape, .run = set_band_run }
const tfc_op tfc_op_BatchMatrixSetDiag = SET_BAND_OP;
const tfc_op tfc_op_MatrixSetDiag = SET_BAND_OP;
const tfc_op tfc_op_MatrixSetDiagV2 = SET_BAND_OP;
const tfc_op tfc_op_MatrixSetDiagV3 = SET_BAND_OP;

/* Completes the rows and columns that were asked for, where -1 leaves the choice. */
static TF_Code choose_size(tfc_infer *c, band b, int64_t longest, int64_t size[2]) {
    int64_t least[2];
    TFC_TRY(tfc_add_dims(c, longest, -TFC_MIN(b.highest, 0), &least[0]));
    TFC_TRY(tfc_add_dims(c, longest, TFC_MAX(b.lowest, 0), &least[1]));
    if (size[0] == -1 && size[1] == -1)
        size[0] = size[1] = TFC_MAX(least[0], least[1]);
    for (int i = 0; i < 2; i++)
        size[i] = size[i] == -1 ? least[i] : size[i];
    if (size[0] < least[0] || size[1] < least[1] || (longest >= 0 && size[0] > least[0] && size[1] > least[1]))
        return tfc_invalid(c, "the diagonals do not span a matrix of %" PRId64 " by %" PRId64, size[0], size[1]);
    return TF_OK;
}

static TF_Code from_band_shape(tfc_infer *c) {
    const tfc_shape packed = tfc_input_shape(c, 0);
    int64_t size[2] = {-1, -1};
    bool has_band, has_size[2] = {true, true};
    band b;
    TFC_TRY(tfc_require_scalars(c, 2, c->input_count - 2));
    TFC_TRY(read_band(c, 1, &b, &has_band));
    for (int i = 0; i < 2 && c->input_count > 1; i++)
        TFC_TRY(tfc_input_int(c, 2 + i, &size[i], &has_size[i]));
    const int band_rank = b.lowest == b.highest ? 1 : 2;
    TFC_TRY(tfc_require_min_rank(c, 0, band_rank));
    if (!has_band)
        return TF_OK;
    int64_t count;
    if (band_rank == 2)
        TFC_TRY(tfc_merge_dims(c, tfc_shape_dim(packed, -2), b.highest - b.lowest + 1, &count));
    TFC_TRY(choose_size(c, b, has_size[0] && has_size[1] ? tfc_shape_dim(packed, -1) : TFC_UNKNOWN, size));
    return tfc_concat_shapes(c, tfc_shape_slice(packed, 0, packed.rank - band_rank), (tfc_shape){2, size},
                             &c->out[0].shape);
}

static TF_Code from_band_run(const tfc_call *k) {
    TFC_TRY(fill_with_padding(k));
    return copy_band(k, 1, k->out[0], k->in[0]);
}

#define FROM_BAND_OP .flags = TFC_OP_PURE, .shape = from_band_shape, .run = from_band_run
const tfc_op tfc_op_BatchMatrixDiag = {FROM_BAND_OP};
const tfc_op tfc_op_MatrixDiag = {FROM_BAND_OP, .grad = tfc_adjoint_pair_grad};
const tfc_op tfc_op_MatrixDiagV2 = {FROM_BAND_OP};
const tfc_op tfc_op_MatrixDiagV3 = {FROM_BAND_OP};

static TF_Code band_part_shape(tfc_infer *c) {
    TFC_TRY(tfc_when_run(c, tfc_require_min_rank(c, 0, 2)));
    TFC_TRY(tfc_when_run(c, tfc_require_scalars(c, 1, 2)));
    return tfc_unchanged_shape(c);
}

static TF_Code band_part_run(const tfc_call *k) {
    const tfc_tensor *x = k->in[0];
    const int64_t rows = tfc_shape_dim(x->shape, -2), columns = tfc_shape_dim(x->shape, -1);
    const int64_t below = tfc_tensor_int(k->in[1], 0), above = tfc_tensor_int(k->in[2], 0);
    if (below > rows || above > columns)
        return tfc_invalid(k, "a band of %" PRId64 " below and %" PRId64 " above exceeds the shape %s", below, above,
                           TFC_SHAPE_TEXT(x->shape));
    TFC_TRY(tfc_fill(k, x->dtype, k->out[0]->data, &tfc_zero_element, x->count));
    int64_t row = 0;
    for (size_t start = 0; start < x->count; start += (size_t)columns, row = row + 1 < rows ? row + 1 : 0) {
        const int64_t first = below < 0 ? 0 : TFC_MAX(row - below, 0);
        const int64_t end = above < 0 ? columns : TFC_MIN(row + above + 1, columns);
        if (first < end)
            TFC_TRY(tfc_copy_elements(x->dtype, tfc_tensor_at(k->out[0], start + (size_t)first),
                                      tfc_tensor_at(x, start + (size_t)first), (size_t)(end - first), k->status));
    }
    return TF_OK;
}

const tfc_op tfc_op_BatchMatrixBandPart = {.flags = TFC_OP_PURE, .shape = band_part_shape, .run = band_part_run};
const tfc_op tfc_op_MatrixBandPart = {.flags = TFC_OP_PURE | TFC_OP_TAKES_SYMBOLS,
                                      .shape = band_part_shape,
                                      .run = band_part_run,
                                      .grad = tfc_self_adjoint_grad};
