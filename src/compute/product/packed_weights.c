/* Packs and unpacks the matrices of a weight, however its axes are ordered. */
#include "compute/product/packed_weights.h"

void tfc_transfer_matrix(const tfc_gemm_kernels *kernels, tfc_transfer t, tfc_matrix plain, size_t first_row,
                         size_t total_rows) {
    plain.data = t.from;
    if (t.unpacks)
        kernels->unpack(&plain, t.to, t.from, first_row, total_rows);
    else
        kernels->pack(&plain, t.to, first_row, total_rows);
}

bool tfc_nest_axis(tfc_nested_axes *axes, size_t size, size_t stride) {
    const size_t count = axes->count;
    if (count > 0 && stride == axes->sizes[count - 1] * axes->strides[count - 1]) {
        axes->sizes[count - 1] *= size;
        return true;
    }
    if (count == TFC_MOST_NESTED_AXES)
        return false;
    axes->sizes[count] = size;
    axes->strides[count] = stride;
    axes->count++;
    return true;
}

static size_t length_of(const tfc_nested_axes *axes) {
    size_t length = 1;
    for (size_t i = 0; i < axes->count; i++)
        length *= axes->sizes[i];
    return length;
}

static size_t offset_of(const tfc_nested_axes *axes, size_t index) {
    size_t offset = 0;
    for (size_t i = 0; i < axes->count; index /= axes->sizes[i++])
        offset += index % axes->sizes[i] * axes->strides[i];
    return offset;
}

static size_t matrix_floats(const tfc_weight_matrices *w) {
    return tfc_packed_size(w->kernels, length_of(&w->rows), length_of(&w->columns));
}

/* For columns that no one stride walks. Each row of a panel goes through a dense copy. */
static void transfer_scattered(const tfc_weight_matrices *w, tfc_transfer t) {
    const size_t rows = length_of(&w->rows), columns = length_of(&w->columns);
    for (size_t first = 0; first < columns; first += w->kernels->panel_width) {
        size_t offsets[TFC_GEMM_WIDEST_PANEL];
        float values[TFC_GEMM_WIDEST_PANEL];
        const tfc_matrix dense = {values, 1, TFC_MIN(w->kernels->panel_width, columns - first), 0, 1};
        for (size_t j = 0; j < dense.columns; j++)
            offsets[j] = offset_of(&w->columns, first + j);
        for (size_t row = 0; row < rows; row++) {
            const tfc_transfer part = tfc_transfer_at(t, offset_of(&w->rows, row), first * rows);
            if (t.unpacks) {
                w->kernels->unpack(&dense, values, part.from, row, rows);
                for (size_t j = 0; j < dense.columns; j++)
                    memcpy(part.to + offsets[j], values + j, sizeof *values);
            } else {
                for (size_t j = 0; j < dense.columns; j++)
                    memcpy(values + j, part.from + offsets[j], sizeof *values);
                w->kernels->pack(&dense, part.to, row, rows);
            }
        }
    }
}

/* Each run of rows that one stride walks is a matrix of its own. */
static void transfer_runs(const tfc_weight_matrices *w, tfc_transfer t) {
    const size_t rows = length_of(&w->rows);
    const tfc_matrix run = {
        .rows = TFC_MAX(w->rows.sizes[0], 1),
        .columns = length_of(&w->columns),
        .row_stride = w->rows.strides[0],
        .column_stride = TFC_MAX(w->columns.strides[0], 1),
    };
    for (size_t row = 0; row < rows; row += run.rows)
        tfc_transfer_matrix(w->kernels, tfc_transfer_at(t, offset_of(&w->rows, row), 0), run, row, rows);
}

static void transfer(const void *recipe, tfc_transfer t) {
    tfc_weight_matrices w;
    memcpy(&w, recipe, sizeof w);
    for (size_t i = 0; i < length_of(&w.matrices); i++) {
        const tfc_transfer part = tfc_transfer_at(t, offset_of(&w.matrices, i), i * matrix_floats(&w));
        if (w.columns.count > 1)
            transfer_scattered(&w, part);
        else
            transfer_runs(&w, part);
    }
}

static void pack(const void *recipe, const void *plain, void *packed) {
    transfer(recipe, (tfc_transfer){plain, packed});
}

static void unpack(const void *recipe, const void *packed, void *plain) {
    transfer(recipe, (tfc_transfer){packed, plain, .unpacks = true});
}

TF_Code tfc_pack_matrices(tfc_infer *c, int input, const tfc_weight_matrices *layout, const void **packed) {
    const size_t matrices = length_of(&layout->matrices);
    const size_t elements = matrices * length_of(&layout->rows) * length_of(&layout->columns);
    const bool is_whole = (int64_t)elements == tfc_shape_count(tfc_input_shape(c, input)); /* A diagonal is not. */
    const tfc_packing packing = {
        .recipe = {(const char *)layout, sizeof *layout},
        .size = matrices * matrix_floats(layout) * sizeof(float),
        .pack = pack,
        .unpack = is_whole ? unpack : NULL,
    };
    return tfc_pack_input(c, input, &packing, packed);
}
