/* Datasets that give their input's elements again: by reading it anew, or from memory. */
#include "ops/data/shuffle.h"

/* ---- Reading anew. The position counts the passes that have ended. ---- */

typedef struct repeat_dataset {
    tfc_dataset base;
    int64_t count; /* Negative for no end. */
} repeat_dataset;

typedef struct repeat_iterator {
    tfc_iterator base;
    bool pass_has_elements;
} repeat_iterator;

static TF_Code repeat_set_up(const tfc_call *k, tfc_dataset *dataset) {
    int64_t *count = &((repeat_dataset *)dataset)->count, once = dataset->input->cardinality, all;
    TFC_TRY(tfc_int_argument(k, "count", INT64_MIN, count));
    if (*count == 0 || once == 0)
        dataset->cardinality = 0;
    else if (*count < 0 || once == TFC_INFINITE_CARDINALITY)
        dataset->cardinality = TFC_INFINITE_CARDINALITY;
    else if (once > 0 && tfc_checked_mul(once, *count, &all))
        dataset->cardinality = all;
    return TF_OK;
}

/* Each start of a shuffle draws seeds, so the starts must be TensorFlow's. It starts once more after the last pass,
 * except directly on a shuffle, with which it fuses. */
static TF_Code repeat_next(const tfc_call *k, tfc_iterator *it, tfc_tensor **element) {
    repeat_iterator *self = (repeat_iterator *)it;
    const repeat_dataset *dataset = (const repeat_dataset *)it->dataset;
    while (it->position != dataset->count) {
        if (!it->input || it->input->has_ended)
            TFC_TRY(tfc_iterator_start(k, dataset->base.input, it->place, &it->input));
        TFC_TRY(tfc_iterator_next(k, it->input, element));
        if (element[0] || (dataset->count < 0 && !self->pass_has_elements)) {
            self->pass_has_elements = true;
            return TF_OK;
        }
        self->pass_has_elements = false;
        it->position++;
    }
    bool starts_again = dataset->count > 0 && dataset->base.input->kind != &tfc_shuffle_dataset;
    return starts_again ? tfc_iterator_start(k, dataset->base.input, it->place, &it->input) : TF_OK;
}

static const tfc_dataset_kind repeat = {TFC_DATASET_CLASS(repeat_dataset), .structure = TFC_AS_INPUT,
                                        .set_up = repeat_set_up, .iterator_size = sizeof(repeat_iterator),
                                        .next = repeat_next};

const tfc_op tfc_op_RepeatDataset = TFC_DATASET_OP(repeat);

static TF_Code shuffle_and_repeat_run(const tfc_call *k) {
    tfc_dataset *shuffled = NULL;
    TF_Code code = tfc_dataset_from_node(k, &tfc_shuffle_dataset, NULL, &shuffled);
    if (code == TF_OK)
        code = tfc_dataset_from_node(k, &repeat, shuffled, k->out[0]->data);
    tfc_object_release(shuffled);
    return code;
}

const tfc_op tfc_op_ShuffleAndRepeatDataset = {.shape = tfc_scalar_shapes, .run = shuffle_and_repeat_run};
const tfc_op tfc_op_ShuffleAndRepeatDatasetV2 = {.shape = tfc_scalar_shapes, .run = shuffle_and_repeat_run};

/* ---- From memory. The first iterator to reach the end hands over what it has seen. ---- */

typedef struct cache_dataset {
    tfc_dataset base;
    _Atomic(tfc_tensors *) *elements; /* In the region, since it changes. */
} cache_dataset;

typedef struct cache_iterator {
    tfc_iterator base;
    const tfc_tensors *cached; /* NULL if it reads the input. */
    tfc_tensors *seen;
} cache_iterator;

static void free_elements(tfc_tensors *elements) {
    if (elements)
        tfc_tensors_free(elements);
    tfc_free(elements);
}

static void empty_cache(void *elements) {
    free_elements(atomic_load((_Atomic(tfc_tensors *) *)elements));
}

static TF_Code cache_set_up(const tfc_call *k, tfc_dataset *dataset) {
    cache_dataset *self = (cache_dataset *)dataset;
    if (k->in[1]->shape.rank != 0)
        return tfc_invalid(k, "filename must be a scalar, but has shape %s", TFC_SHAPE_TEXT(k->in[1]->shape));
    if (tfc_string_bytes(k->in[1]->data).size > 0)
        return tfc_fail(k->status, TF_UNIMPLEMENTED, "a dataset can be cached only in memory, not in a file");
    dataset->cardinality = dataset->input->cardinality;
    self->elements = tfc_region_alloc(&dataset->region, 1, sizeof *self->elements);
    return self->elements && tfc_region_defer(&dataset->region, empty_cache, (void *)self->elements)
               ? TF_OK
               : tfc_out_of_memory(k->status);
}

static TF_Code cache_start(const tfc_call *k, tfc_iterator *it) {
    cache_iterator *self = (cache_iterator *)it;
    if ((self->cached = atomic_load(((const cache_dataset *)it->dataset)->elements)))
        return TF_OK;
    if (!(self->seen = tfc_calloc(1, sizeof *self->seen)))
        return tfc_out_of_memory(k->status);
    return tfc_iterator_start(k, it->dataset->input, it->place, &it->input);
}

/* Whatever holds the dataset has relied on its role and its depth, so what it comes to hold must fit within them. */
static TF_Code check_cacheable(const tfc_call *k, const tfc_dataset *dataset, const tfc_tensor *tensor) {
    tfc_object probe = {0};
    TFC_TRY(tfc_will_hold(&probe, tensor, k->status));
    if ((probe.role == TFC_HOLDS_HANDLES && dataset->object.role != TFC_HOLDS_HANDLES) ||
        tfc_depth_to_hold(tensor) > dataset->object.depth)
        return tfc_invalid(k, "an element cannot be cached, because it might hold the cache itself");
    return TF_OK;
}

static void hand_over(cache_iterator *self) {
    tfc_tensors *none = NULL;
    if (!atomic_compare_exchange_strong(((const cache_dataset *)self->base.dataset)->elements, &none, self->seen))
        free_elements(self->seen);
    self->seen = NULL;
}

static TF_Code read_and_note(const tfc_call *k, cache_iterator *self, tfc_tensor **element) {
    size_t width = tfc_iterator_width(&self->base);
    if (self->seen && !tfc_vector_reserve(self->seen, self->seen->count + width))
        return tfc_out_of_memory(k->status);
    TFC_TRY(tfc_iterator_next(k, self->base.input, element));
    if (!self->seen)
        return TF_OK;
    for (size_t i = 0; element[0] && i < width; i++)
        TFC_TRY(check_cacheable(k, self->base.dataset, element[i]));
    for (size_t i = 0; element[0] && i < width; i++)
        self->seen->items[self->seen->count++] = tfc_tensor_retain(element[i]);
    if (!element[0] || (int64_t)(self->seen->count / width) == self->base.dataset->cardinality)
        hand_over(self);
    return TF_OK;
}

static TF_Code cache_next(const tfc_call *k, tfc_iterator *it, tfc_tensor **element) {
    cache_iterator *self = (cache_iterator *)it;
    if (!self->cached)
        return read_and_note(k, self, element);
    for (size_t i = 0; i < tfc_iterator_width(it) && (size_t)it->position < self->cached->count; i++)
        element[i] = tfc_tensor_retain(self->cached->items[it->position++]);
    return TF_OK;
}

static void cache_finish(tfc_iterator *it) {
    free_elements(((cache_iterator *)it)->seen);
}

static const tfc_dataset_kind cache = {TFC_DATASET_CLASS(cache_dataset),
                                       .structure = TFC_AS_INPUT,
                                       .set_up = cache_set_up,
                                       .iterator_size = sizeof(cache_iterator),
                                       .starts_input_itself = true,
                                       .start = cache_start,
                                       .next = cache_next,
                                       .finish = cache_finish};

const tfc_op tfc_op_CacheDataset = TFC_DATASET_OP(cache);
const tfc_op tfc_op_CacheDatasetV2 = TFC_DATASET_OP(cache);
