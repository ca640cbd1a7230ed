/* Selection by rank along the last axis. Of equal elements, the earlier ranks higher. */
#include <inttypes.h>
#include <math.h>

#include "compute/ranking.h"
#include "op/op.h"

enum {
    BLOCK = 128,      /* Elements that get their keys at a time. */
    LEAST_GROUP = 16, /* Floats: the widest vector. */
    MOST_LISTED = 16  /* Up to this many of the best are kept in order as the row goes by. */
};

typedef struct selection {
    const tfc_call *k;
    size_t length, count; /* Of a row, and of the elements that are kept; at least one. */
    bool keeps_least;
    size_t group;      /* The floats in each group of sift_groups, or 0 if the row is taken whole. */
    size_t capacity;   /* Of a worker's candidates, which as many spare ones follow. */
    tfc_keyed *memory; /* Keys are such that the least is the best. */
} selection;

/* Puts an item in its place in a sorted list, at the cost of the entry at `last`. */
static void insert(tfc_keyed *list, size_t last, tfc_keyed item) {
    for (; last > 0 && list[last - 1].key > item.key; last--)
        list[last] = list[last - 1];
    list[last] = item;
}

static void list_best(const selection *s, const void *row, tfc_keyed *best) {
    const size_t last = s->count - 1;
    for (size_t first = 0; first < s->length; first += BLOCK) {
        tfc_keyed block[BLOCK];
        size_t n = TFC_MIN(s->length - first, BLOCK), i = 0;
        tfc_make_keys(s->k->in[0]->dtype, row, first, n, !s->keeps_least, block);
        for (; first + i <= last; i++)
            insert(best, i, block[i]);
        for (; i < n; i++)
            if (block[i].key < best[last].key)
                insert(best, last, block[i]);
    }
}

/* Collects what beats the worst of the best so far, and weeds the collection whenever it is full. */
static void collect_best(const selection *s, const void *row, tfc_keyed *best) {
    size_t count = s->capacity;
    tfc_make_keys(s->k->in[0]->dtype, row, 0, count, !s->keeps_least, best);
    for (size_t first = count;;) {
        tfc_keep_least(count, s->count, best, best + s->capacity);
        if (first >= s->length)
            return;
        const tfc_keyed worst = best[s->count - 1];
        for (count = s->count; first < s->length && count + BLOCK <= s->capacity; first += BLOCK) {
            const size_t n = TFC_MIN(s->length - first, BLOCK);
            tfc_keyed *block = best + count;
            tfc_make_keys(s->k->in[0]->dtype, row, first, n, !s->keeps_least, block);
            for (size_t i = 0; i < n; i++) {
                const tfc_keyed item = block[i];
                best[count] = item;
                count += item.key < worst.key;
            }
        }
    }
}

/* Whether x ranks no lower than `least`, where `is_earlier` settles a tie. */
static bool ranks_with(float x, float least, bool is_earlier) {
    return !(x < least) && tfc_key_of_float(x) + is_earlier > tfc_key_of_float(least);
}

/* The greatest floats lie in the groups with the greatest maxima, which a vector kernel finds. */
static void sift_groups(const selection *s, const float *row, tfc_keyed *best) {
    tfc_keyed *spare = best + s->capacity;
    const size_t groups = s->length / s->group;
    float *maxima = (float *)(spare + groups);
    s->k->isa->reduction->across[TFC_FOLD_MAX](groups, s->group, row, maxima);
    tfc_make_keys(TF_FLOAT, maxima, 0, groups, true, best);
    tfc_keep_least(groups, s->count, best, spare);
    const size_t last = best[s->count - 1].index;
    const float least = maxima[last];
    size_t count = 0;
    for (size_t group = 0; group <= groups; group++) { /* The rest of the row counts as one more. */
        if (group < groups && !ranks_with(maxima[group], least, group <= last))
            continue;
        for (size_t i = group * s->group, end = TFC_MIN(i + s->group, s->length); i < end; i++) {
            best[count].index = i;
            count += !(row[i] < least);
        }
    }
    for (size_t i = 0; i < count; i++)
        best[i].key = ~tfc_key_of_float(row[best[i].index]);
    tfc_keep_least(count, s->count, best, spare);
}

/* The worst of those that it gives is the last. */
static tfc_keyed *select_row(const selection *s, size_t row, int worker) {
    tfc_keyed *best = s->memory + (size_t)worker * 2 * s->capacity;
    const void *elements = tfc_tensor_at(s->k->in[0], row * s->length);
    if (s->group)
        sift_groups(s, elements, best);
    else if (s->count <= MOST_LISTED)
        list_best(s, elements, best);
    else
        collect_best(s, elements, best);
    return best;
}

static TF_Code select_rows(const tfc_call *k, size_t count, bool keeps_least, tfc_task task) {
    if (k->out[0]->count == 0)
        return TF_OK;
    selection s = {k, (size_t)tfc_shape_dim(k->in[0]->shape, -1), count, keeps_least};
    s.capacity = TFC_MIN(s.length, 2 * (count + BLOCK));
    if (k->in[0]->dtype == TF_FLOAT && !keeps_least && s.length / count >= 2 * (size_t)LEAST_GROUP) {
        /* The size that balances ranking the groups against searching the chosen ones. */
        s.group = tfc_round_up((size_t)sqrt((double)s.length / (double)count), LEAST_GROUP);
        s.capacity = TFC_MAX((count + 1) * s.group, 2 * (s.length / s.group));
    }
    size_t rows = k->in[0]->count / s.length;
    s.memory = tfc_scratch(k, s.capacity, (rows > 1 ? (size_t)tfc_pool_width(k->pool) : 1) * 2 * sizeof *s.memory);
    if (!s.memory)
        return TF_RESOURCE_EXHAUSTED;
    tfc_parallel_for(k->pool, rows, 4 * s.length + 50 * count, task, &s);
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
        tfc_keyed *best = select_row(s, row, worker);
        tfc_sort_keyed(s->count, best, best + s->capacity);
        for (size_t i = 0; i < s->count; i++) {
            copy_element(s, row * s->count + i, row * s->length + best[i].index);
            tfc_tensor_set_int(s->k->out[1], row * s->count + i, (int64_t)best[i].index);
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
        copy_element(s, row, row * s->length + select_row(s, row, worker)[s->count - 1].index);
}

/* Counts from the nearer end, to keep fewer. */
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
