/* Neighbouring axes that every input treats alike are merged. A block is then a stretch of one axis with the whole of
 * those inside it, so that short rows are handled many at a time. */
#include "compute/broadcast.h"

enum {
    BUFFER_BYTES = 24 * 1024,
    UNIT = 16, /* Elements that a cost refers to. Long axes are cut at multiples of it. */
};

typedef struct source {
    size_t element_size;
    size_t *strides; /* In bytes, by axis; 0 where it repeats. */
    bool is_dense;   /* Within a block, so that it needs no buffer. */
    size_t buffer;   /* An offset. */
} source;

/* Axes count from the innermost. */
struct tfc_broadcast {
    size_t count;
    int rank;
    size_t *dims;
    int cut;               /* The axis that blocks divide. */
    size_t inner;          /* Elements in one step along it. */
    size_t steps;          /* Along it in a block, but for the last. */
    size_t pieces, blocks; /* Blocks along it, and in all. */
    bool is_flat;          /* No input repeats, and blocks may have any size. */
    int input_count;
    source inputs[];
};

/* ---- Geometry ---- */

static bool repeats_along(tfc_shape shape, int from_end) {
    return from_end >= shape.rank || shape.dims[shape.rank - 1 - from_end] == 1;
}

static void merge_axes(tfc_broadcast *b, tfc_shape output, const tfc_broadcast_input inputs[]) {
    size_t extents[TFC_MAX_BROADCAST_INPUTS];
    for (int i = 0; i < b->input_count; i++)
        extents[i] = inputs[i].element_size;
    for (int axis = 0; axis < output.rank; axis++) {
        size_t dim = (size_t)output.dims[output.rank - 1 - axis];
        if (dim == 1)
            continue;
        bool merges = b->rank > 0;
        for (int i = 0; i < b->input_count && merges; i++)
            merges = repeats_along(inputs[i].shape, axis) == (b->inputs[i].strides[b->rank - 1] == 0);
        if (!merges)
            b->dims[b->rank++] = 1;
        b->dims[b->rank - 1] *= dim;
        for (int i = 0; i < b->input_count; i++) {
            if (repeats_along(inputs[i].shape, axis))
                continue;
            if (!merges)
                b->inputs[i].strides[b->rank - 1] = extents[i];
            extents[i] *= dim;
        }
    }
    if (b->rank == 0)
        b->dims[b->rank++] = 1;
}

static void cut_blocks(tfc_broadcast *b, size_t limit) {
    b->inner = 1;
    while (b->cut < b->rank - 1 && b->inner * b->dims[b->cut] <= limit)
        b->inner *= b->dims[b->cut++];
    size_t length = b->dims[b->cut];
    b->steps = TFC_MAX(1, TFC_MIN(limit / b->inner, length));
    if (b->steps > UNIT && b->steps < length)
        b->steps -= b->steps % UNIT;
    b->pieces = tfc_divide_up(length, b->steps);
    b->blocks = b->count / (b->inner * length) * b->pieces;
}

/* Returns whether all the inputs are dense. */
static bool place_buffers(tfc_broadcast *b) {
    size_t used = 0;
    for (int i = 0; i < b->input_count; i++) {
        source *input = &b->inputs[i];
        input->is_dense = true;
        for (int axis = 0; axis < b->cut + (b->steps > 1); axis++)
            input->is_dense &= input->strides[axis] != 0;
        input->buffer = used;
        if (!input->is_dense)
            used += tfc_round_up(b->steps * b->inner * input->element_size, TFC_ALIGNMENT);
    }
    return used == 0;
}

const tfc_broadcast *tfc_broadcast_new(tfc_region *region, tfc_shape output, int input_count,
                                       const tfc_broadcast_input inputs[], size_t max_block) {
    size_t axes = (size_t)output.rank + 1, element_bytes = 0;
    tfc_broadcast *b = tfc_region_alloc(region, 1, sizeof *b + (size_t)input_count * sizeof(source));
    size_t *numbers = tfc_region_new(region, size_t, axes * (size_t)(input_count + 1));
    if (!b || !numbers)
        return NULL;
    int64_t count = tfc_shape_count(output);
    if (count <= 0) /* An output too large to count is never allocated. */
        return b;
    *b = (tfc_broadcast){.count = (size_t)count, .dims = numbers, .input_count = input_count};
    for (int i = 0; i < input_count; i++) {
        b->inputs[i] = (source){inputs[i].element_size, numbers + axes * (size_t)(i + 1)};
        element_bytes += inputs[i].element_size;
    }
    merge_axes(b, output, inputs);
    size_t limit = TFC_MIN(max_block, TFC_MAX_BLOCK), room = BUFFER_BYTES - (size_t)input_count * TFC_ALIGNMENT;
    cut_blocks(b, limit * element_bytes > room ? room / element_bytes : limit);
    b->is_flat = place_buffers(b) && b->rank == 1 && b->count <= max_block;
    return b;
}

/* ---- Running ---- */

typedef struct job {
    const tfc_broadcast *broadcast;
    const tfc_isa *isa;
    const void *const *inputs;
    tfc_block_task task;
    const void *context;
} job;

/* Fills `total` bytes with copies of the first `size`. */
static void replicate(char *data, size_t size, size_t total) {
    for (; size < total; size *= 2)
        memcpy(data + size, data, TFC_MIN(size, total - size));
}

static void repeat(const job *j, size_t size, size_t count, size_t times, const char *from, char *to) {
    if (size == sizeof(float)) {
        j->isa->elementwise->repeat(count, times, from, to);
        return;
    }
    for (size_t i = 0; i < count; i++, from += size, to += times * size)
        if (size == 1) {
            memset(to, *from, times);
        } else if (size == sizeof(double)) {
            for (size_t t = 0; t < times; t++)
                memcpy(to + t * sizeof(double), from, sizeof(double));
        } else {
            memcpy(to, from, size);
            replicate(to, size, times * size);
        }
}

/* Writes out `steps` steps along `axis`, each of `bytes` bytes. Every level at least doubles the size of a block. */
static void spell_out(const job *j, const source *input, int axis, size_t steps, size_t bytes, const char *from,
                      char *to) {
    const size_t *dims = j->broadcast->dims, stride = input->strides[axis];
    if (stride == 0 && (axis == 0 || (axis == 1 && input->strides[0] == 0))) {
        repeat(j, input->element_size, 1, axis == 0 ? steps : steps * dims[0], from, to);
    } else if (stride == bytes) {
        memcpy(to, from, steps * bytes);
    } else if (axis == 1 && stride == input->element_size) {
        repeat(j, input->element_size, steps, dims[0], from, to);
    } else {
        size_t distinct = stride == 0 ? 1 : steps, inner_bytes = bytes / dims[axis - 1];
        for (size_t i = 0; i < distinct; i++)
            spell_out(j, input, axis - 1, dims[axis - 1], inner_bytes, from + i * stride, to + i * bytes);
        replicate(to, distinct * bytes, steps * bytes);
    }
}

/* Where a row along the cut axis starts in each input. */
static void locate_row(const job *j, size_t row, const char *starts[]) {
    const tfc_broadcast *b = j->broadcast;
    for (int i = 0; i < b->input_count; i++)
        // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): the job has that many inputs
        starts[i] = j->inputs[i];
    for (int axis = b->cut + 1; row > 0; row /= b->dims[axis++])
        for (int i = 0; i < b->input_count; i++)
            starts[i] += row % b->dims[axis] * b->inputs[i].strides[axis];
}

static void run_blocks(void *context, size_t begin, size_t end, int worker) {
    (void)worker;
    const job *j = context;
    const tfc_broadcast *b = j->broadcast;
    _Alignas(TFC_ALIGNMENT) char buffers[BUFFER_BYTES];
    struct {
        const char *from;
        size_t steps;
    } held[TFC_MAX_BROADCAST_INPUTS]; /* What each buffer spells out already. */
    const char *starts[TFC_MAX_BROADCAST_INPUTS];
    const void *in[TFC_MAX_BROADCAST_INPUTS];

    const size_t length = b->dims[b->cut];
    size_t row = begin ? begin / b->pieces : 0, step = (begin - row * b->pieces) * b->steps;
    for (size_t block = begin; block < end; block++) {
        if (block == begin || step == 0)
            locate_row(j, row, starts);
        size_t steps = TFC_MIN(b->steps, length - step);
        for (int i = 0; i < b->input_count; i++) {
            const source *input = &b->inputs[i];
            const char *from = starts[i] + step * input->strides[b->cut];
            in[i] = input->is_dense ? from : buffers + input->buffer;
            if (input->is_dense || (block > begin && held[i].from == from && held[i].steps >= steps))
                continue;
            spell_out(j, input, b->cut, steps, b->inner * input->element_size, from, buffers + input->buffer);
            held[i].from = from;
            held[i].steps = steps;
        }
        j->task(j->context, (row * length + step) * b->inner, steps * b->inner, in);
        step += steps;
        if (step == length) {
            step = 0;
            row++;
        }
    }
}

static void run_flat(void *context, size_t begin, size_t end, int worker) {
    (void)worker;
    const job *j = context;
    const tfc_broadcast *b = j->broadcast;
    const void *in[TFC_MAX_BROADCAST_INPUTS];
    size_t first = begin * b->steps;
    for (int i = 0; i < b->input_count; i++)
        in[i] = (const char *)j->inputs[i] + first * b->inputs[i].element_size;
    j->task(j->context, first, TFC_MIN(end * b->steps, b->count) - first, in);
}

void tfc_broadcast_run(const tfc_call *k, const tfc_broadcast *broadcast, const void *const inputs[], size_t cost,
                       tfc_block_task task, const void *context) {
    job j = {broadcast, k->isa, inputs, task, context};
    if (broadcast->blocks == 1 && broadcast->is_flat)
        task(context, 0, broadcast->count, inputs);
    else if (broadcast->blocks == 1)
        run_blocks(&j, 0, 1, 0);
    else if (broadcast->blocks > 1)
        tfc_parallel_for(k->pool, broadcast->blocks, broadcast->steps * broadcast->inner * cost / UNIT,
                         broadcast->is_flat ? run_flat : run_blocks, &j);
}

typedef struct loop_call {
    tfc_loop loop;
    int input_count;
    const void *parameter;
    tfc_tensor *out;
} loop_call;

static void call_loop(const void *context, size_t first, size_t n, const void *const in[]) {
    const loop_call *call = context;
    const void *arguments[TFC_MAX_BROADCAST_INPUTS + 1];
    if (call->parameter) {
        memcpy(arguments, in, (size_t)call->input_count * sizeof *in);
        arguments[call->input_count] = call->parameter;
    }
    call->loop(n, call->parameter ? arguments : in, tfc_tensor_at(call->out, first));
}

void tfc_broadcast_loop(const tfc_call *k, const tfc_broadcast *broadcast, const void *const inputs[], size_t cost,
                        tfc_loop loop, const void *parameter, tfc_tensor *out) {
    tfc_broadcast_run(k, broadcast, inputs, cost, call_loop,
                      &(loop_call){loop, broadcast->input_count, parameter, out});
}

typedef struct fallible_call {
    const tfc_call *k;
    tfc_fallible_task task;
    TF_Code *code;
} fallible_call;

static void call_fallible(const void *context, size_t first, size_t n, const void *const in[]) {
    const fallible_call *call = context;
    if (*call->code == TF_OK)
        *call->code = call->task(call->k, first, n, in);
}

TF_Code tfc_broadcast_serially(const tfc_call *k, const tfc_broadcast *broadcast, tfc_fallible_task task) {
    const void *inputs[TFC_MAX_BROADCAST_INPUTS];
    for (int i = 0; i < k->input_count; i++)
        inputs[i] = k->in[i]->data;
    TF_Code code = TF_OK;
    if (broadcast->blocks > 0)
        run_blocks(&(job){broadcast, k->isa, inputs, call_fallible, &(fallible_call){k, task, &code}}, 0,
                   broadcast->blocks, 0);
    return code;
}
