/* A strided copy is reduced to planes of rows and columns, and those to tiles that suit the caches and the pool. */
#include "compute/strided.h"

enum {
    MOST_AXES = 64,         /* Longer than one, in any tensor that has a size. */
    WIDEST_ELEMENT = 64,    /* A dense run up to this many bytes is moved as one element. */
    TILE_BYTES = 64 * 1024, /* Both sides of a tile stay in the nearest caches. */
    CROSSING_COLUMNS = 128, /* Of a tile whose source runs down the columns. */
    TINY_PLANE = 32,        /* A plane of fewer elements is not worth a call. */
    BYTES_PER_CYCLE = 16,
};

const TF_TString tfc_zero_element;

static bool continues(tfc_axis outer, tfc_axis inner) {
    return outer.to == inner.to * inner.size && outer.from == inner.from * inner.size;
}

/* Drops axes of one element, joins those that continue each other and turns steps into bytes. Returns the new rank. */
static int merge_axes(int rank, tfc_axis *axes, int64_t width) {
    int kept = 0;
    for (int i = 0; i < rank; i++) {
        if (axes[i].size == 1)
            continue;
        tfc_axis axis = {axes[i].size, axes[i].to * width, axes[i].from * width};
        if (kept > 0 && continues(axes[kept - 1], axis))
            axis.size *= axes[--kept].size;
        axes[kept++] = axis;
    }
    return kept;
}

/* Makes the axis along which the source is dense the second innermost, so that a tile reads whole cache lines too. */
static bool cross_axes(int rank, tfc_axis *axes, int64_t width) {
    if (rank < 2 || axes[rank - 1].from == width || axes[rank - 1].from == 0)
        return false;
    for (int i = 0; i < rank - 1; i++) {
        tfc_axis dense = axes[i];
        if (dense.from == width) {
            memmove(&axes[i], &axes[i + 1], (size_t)(rank - 2 - i) * sizeof *axes);
            axes[rank - 2] = dense;
            return true;
        }
    }
    return false;
}

static void swap_axes(tfc_axis *a, tfc_axis *b) {
    const tfc_axis kept = *a;
    *a = *b;
    *b = kept;
}

/* A tiny plane would cost more to reach than to copy. So its shorter side trades places with a long axis nearby. */
static void enlarge_plane(int rank, tfc_axis *axes) {
    if (rank < 3 || axes[rank - 2].size * axes[rank - 1].size >= TINY_PLANE)
        return;
    tfc_axis *outer = &axes[rank > 3 && axes[rank - 4].size > axes[rank - 3].size ? rank - 4 : rank - 3];
    if (outer->size < TINY_PLANE)
        return;
    if (axes[rank - 1].size < axes[rank - 2].size)
        swap_axes(&axes[rank - 2], &axes[rank - 1]);
    swap_axes(outer, &axes[rank - 2]);
}

static void choose_tile_size(tfc_tile *tile, bool is_crossed) {
    if (tile->rows * tile->columns * tile->width <= TILE_BYTES)
        return;
    const size_t elements = TILE_BYTES / tile->width;
    const size_t columns = is_crossed ? TFC_MAX(CROSSING_COLUMNS, elements / tile->rows / 16 * 16) : elements;
    tile->columns = TFC_MIN(tile->columns, columns);
    const size_t rows = elements / tile->columns;
    tile->rows = TFC_MIN(tile->rows, is_crossed ? tfc_round_up(rows, 16) : rows);
}

tfc_strided tfc_plan_strided(const tfc_isa *isa, TF_DataType dtype, int rank, tfc_axis *axes) {
    for (int i = 0; i < rank; i++)
        if (axes[i].size == 0)
            return (tfc_strided){.dtype = dtype};
    const bool is_plain = tfc_dtype_is_plain(dtype);
    int64_t width = (int64_t)tfc_dtype_size(dtype);
    rank = merge_axes(rank, axes, width);
    if (is_plain && rank > 1 && axes[rank - 1].to == width && axes[rank - 1].from == width &&
        axes[rank - 1].size * width <= WIDEST_ELEMENT) {
        width *= axes[--rank].size;
        isa = NULL;
    }
    const bool is_crossed = cross_axes(rank, axes, width);
    if (TFC_TYPE_KERNELS)
        enlarge_plane(rank, axes);

    const tfc_axis column = rank > 0 ? axes[--rank] : (tfc_axis){1, width, width};
    const tfc_axis row = rank > 0 ? axes[--rank] : (tfc_axis){1, 0, 0};
    tfc_strided copy = {
        .dtype = dtype, .rows = (size_t)row.size, .columns = (size_t)column.size, .outer_rank = rank, .outer = axes};
    copy.tile = (tfc_tile){(size_t)width, copy.rows, copy.columns, row.to, column.to, row.from, column.from, isa};
    choose_tile_size(&copy.tile, is_crossed);
    copy.loop = is_plain ? tfc_choose_tile_loop(&copy.tile) : NULL;
    copy.tile_count = tfc_divide_up(copy.rows, copy.tile.rows) * tfc_divide_up(copy.columns, copy.tile.columns);
    for (int i = 0; i < rank; i++)
        copy.tile_count *= (size_t)axes[i].size;
    return copy;
}

static TF_Code assign_tile(TF_DataType dtype, tfc_tile t, char *to, const char *from, TF_Status *status) {
    for (ptrdiff_t row = 0; row < (ptrdiff_t)t.rows; row++) {
        for (ptrdiff_t i = 0; i < (ptrdiff_t)t.columns; i++) {
            void *target = to + row * t.to_row + i * t.to_column;
            const void *source = from + row * t.from_row + i * t.from_column;
            TFC_TRY(dtype == TF_STRING ? tfc_string_copy(target, source, status)
                                       : tfc_copy_elements(dtype, target, source, 1, status));
        }
    }
    return TF_OK;
}

/* A tile's place: its first row and column, in the plane that `index` leads to. */
typedef struct cursor {
    size_t row, column;
    ptrdiff_t to, from;
    int64_t index[MOST_AXES];
} cursor;

static void seek(const tfc_strided *copy, size_t tile, cursor *at) {
    const size_t across = tfc_divide_up(copy->columns, copy->tile.columns);
    const size_t down = tfc_divide_up(copy->rows, copy->tile.rows);
    at->column = tile % across * copy->tile.columns;
    at->row = tile / across % down * copy->tile.rows;
    at->to = at->from = 0;
    size_t plane = tile / across / down;
    for (int i = copy->outer_rank - 1; i >= 0; i--) {
        const tfc_axis axis = copy->outer[i];
        at->index[i] = (int64_t)(plane % (size_t)axis.size);
        plane /= (size_t)axis.size;
        at->to += at->index[i] * axis.to;
        at->from += at->index[i] * axis.from;
    }
}

static void advance(const tfc_strided *copy, cursor *at) {
    if ((at->column += copy->tile.columns) < copy->columns)
        return;
    at->column = 0;
    if ((at->row += copy->tile.rows) < copy->rows)
        return;
    at->row = 0;
    for (int i = copy->outer_rank - 1; i >= 0; i--) {
        const tfc_axis axis = copy->outer[i];
        const int64_t steps = at->index[i] + 1 < axis.size ? 1 : -at->index[i];
        at->index[i] += steps;
        at->to += steps * axis.to;
        at->from += steps * axis.from;
        if (steps == 1)
            return;
    }
}

typedef struct copy_job {
    const tfc_strided *copy;
    char *to;
    const char *from;
    TF_Status *status;
    TF_Code code; /* Only strings can fail, and they stay on one thread. */
} copy_job;

static void copy_tiles(void *context, size_t begin, size_t end, int worker) {
    (void)worker;
    copy_job *job = context;
    const tfc_strided *copy = job->copy;
    tfc_tile tile = copy->tile;
    cursor at;
    seek(copy, begin, &at);
    for (size_t i = begin; i < end; i++, advance(copy, &at)) {
        const ptrdiff_t row = (ptrdiff_t)at.row, column = (ptrdiff_t)at.column;
        char *to = job->to + (at.to + row * tile.to_row + column * tile.to_column);
        const char *from = job->from + (at.from + row * tile.from_row + column * tile.from_column);
        tile.rows = TFC_MIN(copy->tile.rows, copy->rows - at.row);
        tile.columns = TFC_MIN(copy->tile.columns, copy->columns - at.column);
        if (copy->loop)
            copy->loop(&tile, to, from);
        else if ((job->code = assign_tile(copy->dtype, tile, to, from, job->status)) != TF_OK)
            return;
    }
}

TF_Code tfc_run_strided(const tfc_call *k, const tfc_strided *copy, void *to, const void *from) {
    const tfc_tile *tile = &copy->tile;
    if (copy->tile_count == 1 && copy->loop) {
        copy->loop(tile, to, from);
        return TF_OK;
    }
    copy_job job = {copy, to, from, k->status, TF_OK};
    const size_t cycles = tile->rows * (1 + tile->columns * tile->width / BYTES_PER_CYCLE);
    tfc_parallel_for(copy->loop ? k->pool : NULL, copy->tile_count, cycles, copy_tiles, &job);
    return job.code;
}

TF_Code tfc_copy_strided(const tfc_call *k, TF_DataType dtype, void *to, const void *from, int rank, tfc_axis *axes) {
    const tfc_strided copy = tfc_plan_strided(k->isa, dtype, rank, axes);
    return tfc_run_strided(k, &copy, to, from);
}

/* Steps are multiplied without a sign: those of an empty tensor may overflow, and are never used. */

void tfc_block_axes(tfc_shape block, tfc_shape to, tfc_shape from, tfc_axis *axes) {
    uint64_t to_step = 1, from_step = 1;
    for (int i = block.rank - 1; i >= 0; i--) {
        axes[i] = (tfc_axis){block.dims[i], (int64_t)to_step, (int64_t)from_step};
        to_step *= (uint64_t)to.dims[i];
        from_step *= (uint64_t)from.dims[i];
    }
}

void tfc_permuted_axes(tfc_shape from, const int64_t *permutation, tfc_axis *axes) {
    uint64_t to_step = 1;
    for (int i = from.rank - 1; i >= 0; i--) {
        const int source = (int)permutation[i];
        const size_t from_step = tfc_dims_product(from, source + 1, from.rank);
        axes[i] = (tfc_axis){from.dims[source], (int64_t)to_step, (int64_t)from_step};
        to_step *= (uint64_t)from.dims[source];
    }
}

void tfc_broadcast_axes(tfc_shape to, tfc_shape from, tfc_axis *axes) {
    uint64_t to_step = 1, from_step = 1;
    for (int i = to.rank - 1, source = from.rank - 1; i >= 0; i--, source--) {
        const int64_t size = source < 0 ? 1 : from.dims[source];
        axes[i] = (tfc_axis){to.dims[i], (int64_t)to_step, size == 1 ? 0 : (int64_t)from_step};
        to_step *= (uint64_t)to.dims[i];
        from_step *= (uint64_t)size;
    }
}

TF_Code tfc_copy_rows(const tfc_call *k, TF_DataType dtype, void *to, size_t to_step, const void *from,
                      size_t from_step, size_t rows, size_t count) {
    tfc_axis axes[] = {{(int64_t)rows, (int64_t)to_step, (int64_t)from_step}, {(int64_t)count, 1, 1}};
    return tfc_copy_strided(k, dtype, to, from, 2, axes);
}

TF_Code tfc_transpose(const tfc_call *k, TF_DataType dtype, void *to, const void *from, tfc_shape shape,
                      const int64_t *permutation) {
    tfc_axis *axes = tfc_scratch(k, (size_t)shape.rank, sizeof *axes);
    if (!axes)
        return TF_RESOURCE_EXHAUSTED;
    tfc_permuted_axes(shape, permutation, axes);
    return tfc_copy_strided(k, dtype, to, from, shape.rank, axes);
}

TF_Code tfc_fill(const tfc_call *k, TF_DataType dtype, void *to, const void *element, size_t count) {
    tfc_axis axis = {(int64_t)count, 1, 0};
    return tfc_copy_strided(k, dtype, to, element, 1, &axis);
}
