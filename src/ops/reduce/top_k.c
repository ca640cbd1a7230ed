/* Selection by rank along the last axis. Elements of every type are compared through integer keys. */
#include <inttypes.h>
#include <math.h>

#include "op/op.h"

enum { BLOCK = 256 }; /* Keys at a time. */

#define SIGN_BIT (UINT64_C(1) << 63)

/* Keys that order as the elements do. NaN is the greatest, and the two zeros are equal. */
static void make_keys(TF_DataType dtype, size_t n, const void *elements, uint64_t *keys) {
    if (tfc_dtype_is(dtype, TFC_INTEGERS)) {
        tfc_convert(n, dtype, elements, TF_UINT64, keys);
        for (size_t i = 0; i < n && tfc_dtype_is(dtype, TFC_SIGNED); i++)
            keys[i] ^= SIGN_BIT;
        return;
    }
    double values[BLOCK];
    tfc_convert(n, dtype, elements, TF_DOUBLE, values);
    for (size_t i = 0; i < n; i++) {
        double value = values[i] + 0;
        memcpy(&keys[i], &value, sizeof value);
        keys[i] = isnan(value) ? UINT64_MAX : keys[i] ^ (SIGN_BIT | (0 - (keys[i] >> 63)));
    }
}

/* Of equal elements, the earlier ranks higher. */
typedef struct candidate {
    uint64_t key;
    size_t index;
} candidate;

static bool ranks_lower(candidate a, candidate b) {
    return (a.key < b.key) | ((a.key == b.key) & (a.index > b.index));
}

/* Puts `item` at `place` or below it, in a heap whose root ranks lowest. */
static void sift_down(candidate *heap, size_t size, size_t place, candidate item) {
    for (size_t child; (child = 2 * place + 1) < size; place = child) {
        child += child + 1 < size && ranks_lower(heap[child + 1], heap[child]);
        if (!ranks_lower(heap[child], item))
            break;
        heap[place] = heap[child];
    }
    heap[place] = item;
}

typedef struct selection {
    const tfc_call *k;
    size_t length, count; /* Of a row, and of the elements that are kept; at least one. */
    bool keeps_least;
    candidate *heaps; /* One for each worker. */
} selection;

/* Once the heap is full, most blocks hold nothing that would enter it. */
static bool is_out_of_reach(const selection *s, size_t n, const void *elements, uint64_t least_kept) {
    float greatest;
    uint64_t key;
    if (s->keeps_least || s->k->in[0]->dtype != TF_FLOAT)
        return false;
    s->k->isa->reduction->across[TFC_FOLD_MAX](1, n, elements, &greatest);
    make_keys(TF_FLOAT, 1, &greatest, &key);
    return key <= least_kept;
}

static candidate *select_row(const selection *s, size_t row, int worker) {
    const tfc_tensor *in = s->k->in[0];
    candidate *heap = s->heaps + (size_t)worker * s->count;
    const uint64_t flip = s->keeps_least ? UINT64_MAX : 0;
    for (size_t first = 0; first < s->length; first += BLOCK) {
        uint64_t keys[BLOCK];
        size_t n = TFC_MIN(s->length - first, BLOCK), i = 0;
        const void *elements = tfc_tensor_at(in, row * s->length + first);
        if (first >= s->count && is_out_of_reach(s, n, elements, heap[0].key))
            continue;
        make_keys(in->dtype, n, elements, keys);
        for (; i < n && first + i < s->count; i++) /* A heap can be built from the last place to the root. */
            sift_down(heap, s->count, s->count - 1 - (first + i), (candidate){keys[i] ^ flip, first + i});
        for (; i < n; i++)
            if ((keys[i] ^ flip) > heap[0].key)
                sift_down(heap, s->count, 0, (candidate){keys[i] ^ flip, first + i});
    }
    return heap;
}

static TF_Code select_rows(const tfc_call *k, size_t count, bool keeps_least, tfc_task task) {
    if (k->out[0]->count == 0)
        return TF_OK;
    selection s = {k, (size_t)tfc_shape_dim(k->in[0]->shape, -1), count, keeps_least};
    size_t rows = k->in[0]->count / s.length;
    s.heaps = tfc_scratch(k, count, (rows > 1 ? (size_t)tfc_pool_width(k->pool) : 1) * sizeof *s.heaps);
    if (!s.heaps)
        return TF_RESOURCE_EXHAUSTED;
    tfc_parallel_for(k->pool, rows, 4 * s.length + 100 * count, task, &s);
    return TF_OK;
}

static void copy_element(const selection *s, size_t to, size_t from) {
    memcpy(tfc_tensor_at(s->k->out[0], to), tfc_tensor_at(s->k->in[0], from), tfc_dtype_size(s->k->in[0]->dtype));
}

/* Reads a count from input 1, unless the op has it as the attribute k. With `margin` more it must fit in a row. */
static TF_Code read_count(tfc_infer *c, int64_t margin, int64_t *count) {
    bool known = true;
    *count = c->input_count > 1 ? TFC_UNKNOWN : tfc_attr_int(c->attrs, "k");
    TFC_TRY(tfc_require_min_rank(c, 0, 1));
    if (c->input_count > 1) {
        TFC_TRY(tfc_require_rank(c, 1, 0));
        TFC_TRY(tfc_input_int(c, 1, count, &known));
    }
    int64_t length = tfc_shape_dim(tfc_input_shape(c, 0), -1);
    if (known && (*count < 0 || (length != TFC_UNKNOWN && *count > length - margin)))
        return tfc_invalid(c, "rank %" PRId64 " is outside the rows of shape %s", *count,
                           TFC_SHAPE_TEXT(tfc_input_shape(c, 0)));
    return TF_OK;
}

/* ---- TopK ---- */

static TF_Code top_k_shape(tfc_infer *c) {
    int64_t count, *dims;
    TFC_TRY(read_count(c, 0, &count));
    TFC_TRY(tfc_edit_output_shape(c, 0, tfc_input_shape(c, 0), &dims));
    if (dims)
        dims[c->out[0].shape.rank - 1] = count;
    c->out[1].shape = c->out[0].shape;
    return TF_OK;
}

static void top_k_rows(void *context, size_t begin, size_t end, int worker) {
    const selection *s = context;
    for (size_t row = begin; row < end; row++) {
        candidate *heap = select_row(s, row, worker);
        for (size_t left = s->count; left-- > 0;) {
            copy_element(s, row * s->count + left, row * s->length + heap[0].index);
            tfc_tensor_set_int(s->k->out[1], row * s->count + left, (int64_t)heap[0].index);
            sift_down(heap, left, 0, heap[left]);
        }
    }
}

static TF_Code top_k_run(const tfc_call *k) {
    return select_rows(k, (size_t)tfc_shape_dim(k->out[0]->shape, -1), false, top_k_rows);
}

const tfc_op tfc_op_TopK = {.flags = TFC_OP_PURE, .shape = top_k_shape, .run = top_k_run};
const tfc_op tfc_op_TopKV2 = {.flags = TFC_OP_PURE, .shape = top_k_shape, .run = top_k_run};

/* On a CPU, as in TensorFlow, ApproxTopK is exact and finds only the greatest along the last axis. */
static TF_Code approximate_shape(tfc_infer *c) {
    const int64_t axis = tfc_attr_int(c->attrs, "reduction_dimension");
    const int rank = tfc_input_shape(c, 0).rank;
    if ((axis != -1 && rank >= 0 && axis != rank - 1) || !tfc_attr_bool(c->attrs, "is_max_k"))
        return tfc_when_run(
            c, tfc_fail(c->status, TF_UNIMPLEMENTED, "only the greatest along the last axis can be found"));
    return top_k_shape(c);
}

const tfc_op tfc_op_ApproxTopK = {.flags = TFC_OP_PURE, .shape = approximate_shape, .run = top_k_run};

/* ---- NthElement ---- */

static TF_Code nth_shape(tfc_infer *c) {
    int64_t n;
    TFC_TRY(read_count(c, 1, &n));
    c->out[0].shape = tfc_shape_slice(tfc_input_shape(c, 0), 0, tfc_input_shape(c, 0).rank - 1);
    return TF_OK;
}

static void nth_rows(void *context, size_t begin, size_t end, int worker) {
    const selection *s = context;
    for (size_t row = begin; row < end; row++)
        copy_element(s, row, row * s->length + select_row(s, row, worker)->index);
}

/* Counts from the nearer end, for a smaller heap. */
static TF_Code nth_run(const tfc_call *k) {
    size_t before = (size_t)tfc_tensor_int(k->in[1], 0),
           after = (size_t)tfc_shape_dim(k->in[0]->shape, -1) - 1 - before;
    return select_rows(k, TFC_MIN(before, after) + 1, (before <= after) != tfc_attr_bool(k->attrs, "reverse"),
                       nth_rows);
}

const tfc_op tfc_op_NthElement = {.flags = TFC_OP_PURE, .shape = nth_shape, .run = nth_run};

/* ---- InTopK ---- */

static TF_Code in_top_k_shape(tfc_infer *c) {
    tfc_shape predictions, targets;
    TFC_TRY(tfc_input_with_rank(c, 0, 2, &predictions));
    TFC_TRY(tfc_input_with_rank(c, 1, 1, &targets));
    TFC_TRY(tfc_require_scalars(c, 2, c->input_count - 2));
    return tfc_merge_shapes(c, tfc_shape_slice(predictions, 0, 1), targets, &c->out[0].shape);
}

/* Ties count in the target's favour. A row that is not all finite has no ranking. */
static bool is_in_top(size_t classes, const float *scores, int64_t target, int64_t count) {
    if (target < 0 || (uint64_t)target >= classes)
        return false;
    int64_t better = 0;
    bool is_finite = true;
    for (size_t i = 0; i < classes; i++) {
        better += scores[i] > scores[target];
        is_finite &= isfinite(scores[i]) != 0;
    }
    return is_finite && better < count;
}

static TF_Code in_top_k_run(const tfc_call *k) {
    size_t classes = (size_t)k->in[0]->shape.dims[1];
    int64_t count = k->input_count > 2 ? tfc_tensor_int(k->in[2], 0) : tfc_attr_int(k->attrs, "k");
    for (size_t i = 0; i < k->out[0]->count; i++)
        ((uint8_t *)k->out[0]->data)[i] =
            is_in_top(classes, tfc_tensor_at(k->in[0], i * classes), tfc_tensor_int(k->in[1], i), count);
    return TF_OK;
}

const tfc_op tfc_op_InTopK = {.flags = TFC_OP_PURE, .shape = in_top_k_shape, .run = in_top_k_run};
const tfc_op tfc_op_InTopKV2 = {.flags = TFC_OP_PURE, .shape = in_top_k_shape, .run = in_top_k_run};
