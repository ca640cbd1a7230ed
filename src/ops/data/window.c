/* Datasets that gather their input's elements into windows, which are datasets themselves. */
#include <inttypes.h>
#include <stdlib.h>

#include "compute/row_table.h"
#include "ops/data/function.h"

/* ---- Neighbours. Each component has a window of its own. ---- */

typedef struct window_dataset {
    tfc_dataset base;
    int64_t shift, stride, span; /* A whole window's first and last elements span this many of the input. */
    bool drops_remainder;
} window_dataset;

/* The position counts down the elements that lie between this window and the next. */
typedef struct window_iterator {
    tfc_iterator base;
    tfc_backlog backlog;
} window_iterator;

static int64_t count_windows(const window_dataset *self, int64_t elements) {
    int64_t starts = self->drops_remainder ? elements - (self->span - 1) : elements;
    return starts > 0 ? (starts - 1) / self->shift + 1 : 0;
}

static TF_Code window_set_up(const tfc_call *k, tfc_dataset *dataset) {
    window_dataset *self = (window_dataset *)dataset;
    int64_t size = 1, drops_remainder = false, elements = dataset->input->cardinality;
    TFC_TRY(tfc_int_argument(k, "size", 1, &size));
    TFC_TRY(tfc_int_argument(k, "shift", 1, &self->shift));
    TFC_TRY(tfc_int_argument(k, "stride", 1, &self->stride));
    TFC_TRY(tfc_int_argument(k, "drop_remainder", false, &drops_remainder));
    self->drops_remainder = drops_remainder;
    if (!tfc_checked_mul(size - 1, self->stride, &self->span) || !tfc_checked_add(self->span, 1, &self->span))
        self->span = INT64_MAX;
    dataset->cardinality = elements < 0 ? elements : count_windows(self, elements);

    int width = dataset->input->structure.width;
    TF_DataType *types = tfc_region_new(&dataset->region, TF_DataType, (size_t)width);
    if (!types)
        return tfc_out_of_memory(k->status);
    for (int i = 0; i < width; i++)
        types[i] = TF_VARIANT;
    dataset->structure = (tfc_structure){width, types};
    return TF_OK;
}

static TF_Code window_next(const tfc_call *k, tfc_iterator *it, tfc_tensor **element) {
    const window_dataset *dataset = (const window_dataset *)it->dataset;
    tfc_backlog *backlog = &((window_iterator *)it)->backlog;
    TFC_TRY(tfc_iterator_skip(k, it->input, &it->position));
    TFC_TRY(tfc_backlog_fill(k, backlog, it->input, (uint64_t)dataset->span));
    size_t width = tfc_iterator_width(it);
    int64_t held = (int64_t)(tfc_backlog_size(backlog) / width);
    if (held == 0 || (dataset->drops_remainder && held < dataset->span))
        return TF_OK;
    int64_t stride = TFC_MIN(dataset->stride, held), dropped = TFC_MIN(dataset->shift, held);
    for (size_t i = 0; i < width; i++)
        TFC_TRY(tfc_dataset_of_elements((tfc_structure){1, &dataset->base.input->structure.types[i]},
                                        backlog->tensors.items + backlog->gone + i, (size_t)((held - 1) / stride + 1),
                                        (size_t)stride * width, &element[i], k->status));
    tfc_backlog_drop(backlog, (size_t)dropped * width);
    it->position = dataset->shift - dropped;
    return TF_OK;
}

static void window_finish(tfc_iterator *it) {
    tfc_tensors_free(&((window_iterator *)it)->backlog.tensors);
}

static const tfc_dataset_kind window = {TFC_DATASET_CLASS(window_dataset),
                                        .structure = TFC_OWN_STRUCTURE,
                                        .set_up = window_set_up,
                                        .iterator_size = sizeof(window_iterator),
                                        .next = window_next,
                                        .finish = window_finish};

const tfc_op tfc_op_WindowDataset = TFC_DATASET_OP(window);

/* ---- Elements with the same key. A function makes a dataset of each full window, and at the end of the others. ----
 */

typedef struct group_dataset {
    tfc_dataset base;
    tfc_closure key_of, size_of, reduce;
} group_dataset;

typedef struct group {
    int64_t key, size, count; /* It is full when the count of its elements reaches its size. */
    tfc_tensors elements;
} group;

/* Once the input has ended, the groups are in the order of their keys, and the position is that of the next. */
typedef struct group_iterator {
    tfc_iterator base;
    tfc_entries keys; /* Their rows number the groups. */
    TFC_VECTOR(group) groups;
    tfc_tensors arrival;
    tfc_iterator *reduced;
} group_iterator;

static TF_Code group_set_up(const tfc_call *k, tfc_dataset *dataset) {
    group_dataset *self = (group_dataset *)dataset;
    TFC_TRY(tfc_keep_closure(k, dataset, "key_func", "key_func_other_arguments", &self->key_of));
    TFC_TRY(tfc_keep_closure(k, dataset, "window_size_func", "window_size_func_other_arguments", &self->size_of));
    return tfc_keep_closure(k, dataset, "reduce_func", "reduce_func_other_arguments", &self->reduce);
}

static TF_Code group_start(const tfc_call *k, tfc_iterator *it) {
    group_iterator *self = (group_iterator *)it;
    self->keys = (tfc_entries){.keys = {TF_INT64, 1}, .values = {TF_UINT8, 0}};
    return tfc_tensors_resize(&self->arrival, tfc_iterator_width(it->input), k->status);
}

static TF_Code find_group(const tfc_call *k, group_iterator *self, int64_t key, group **out) {
    if (tfc_entries_find(&self->keys, &key) == TFC_NO_ROW) {
        const tfc_tensor scalar = tfc_borrowed_tensor(TF_INT64, TFC_SCALAR, &key);
        group added = {key};
        TFC_TRY(tfc_apply_for_number(k, &((const group_dataset *)self->base.dataset)->size_of,
                                     (tfc_tuple){1, (const tfc_tensor *[]){&scalar}}, TF_INT64, &added.size));
        if (added.size < 1)
            return tfc_invalid(k, "the window for key %" PRId64 " cannot have the size %" PRId64, key, added.size);
        if (!tfc_vector_reserve(&self->groups, self->groups.count + 1))
            return tfc_out_of_memory(k->status);
        TFC_TRY(tfc_entries_put(&self->keys, &key, NULL, k->status));
        self->groups.items[self->groups.count++] = added;
    }
    *out = &self->groups.items[tfc_entries_find(&self->keys, &key)];
    return TF_OK;
}

static TF_Code reduce_group(const tfc_call *k, group_iterator *self, group *g) {
    const group_dataset *dataset = (const group_dataset *)self->base.dataset;
    const tfc_tensor key = tfc_borrowed_tensor(TF_INT64, TFC_SCALAR, &g->key);
    size_t width = tfc_iterator_width(self->base.input);
    if (g->count == 0)
        return TF_OK;
    tfc_tensor *elements = NULL;
    TF_Code code = tfc_dataset_of_elements(dataset->base.input->structure, g->elements.items, (size_t)g->count, width,
                                           &elements, k->status);
    if (code == TF_OK)
        code = tfc_apply_for_iterator(k, &dataset->reduce, &self->base,
                                      (tfc_tuple){2, (const tfc_tensor *[]){&key, elements}}, &self->reduced);
    tfc_tensor_release(elements);
    tfc_tensors_free(&g->elements);
    g->count = 0;
    return code;
}

static int compare_keys(const void *a, const void *b) {
    int64_t first = ((const group *)a)->key, second = ((const group *)b)->key;
    return (first > second) - (first < second);
}

static TF_Code sort_next_element(const tfc_call *k, group_iterator *self) {
    tfc_tensor **arrival = self->arrival.items;
    size_t width = tfc_iterator_width(self->base.input);
    TFC_TRY(tfc_iterator_next(k, self->base.input, arrival));
    if (!arrival[0]) {
        if (self->groups.count > 0)
            qsort(self->groups.items, self->groups.count, sizeof(group), compare_keys);
        return TF_OK;
    }
    int64_t key;
    group *g;
    TFC_TRY(tfc_apply_for_number(k, &((const group_dataset *)self->base.dataset)->key_of, tfc_tuple_of(arrival, width),
                                 TF_INT64, &key));
    TFC_TRY(find_group(k, self, key, &g));
    TFC_TRY(tfc_tensors_resize(&g->elements, g->elements.count + width, k->status));
    for (size_t i = 0; i < width; i++)
        g->elements.items[g->elements.count - width + i] = tfc_tensor_retain(arrival[i]);
    return ++g->count == g->size ? reduce_group(k, self, g) : TF_OK;
}

static TF_Code group_next(const tfc_call *k, tfc_iterator *it, tfc_tensor **element) {
    group_iterator *self = (group_iterator *)it;
    while (!element[0]) {
        if (self->reduced && !self->reduced->has_ended)
            TFC_TRY(tfc_iterator_next(k, self->reduced, element));
        else if (!it->input->has_ended)
            TFC_TRY(sort_next_element(k, self));
        else if ((size_t)it->position < self->groups.count)
            TFC_TRY(reduce_group(k, self, &self->groups.items[it->position++]));
        else
            break;
    }
    return TF_OK;
}

static void group_finish(tfc_iterator *it) {
    group_iterator *self = (group_iterator *)it;
    for (size_t i = 0; i < self->groups.count; i++)
        tfc_tensors_free(&self->groups.items[i].elements);
    tfc_vector_free(&self->groups);
    tfc_entries_clear(&self->keys);
    tfc_tensors_free(&self->arrival);
    tfc_iterator_free(self->reduced);
}

static const tfc_dataset_kind group_by_window = {TFC_DATASET_CLASS(group_dataset),
                                                 .set_up = group_set_up,
                                                 .iterator_size = sizeof(group_iterator),
                                                 .start = group_start,
                                                 .next = group_next,
                                                 .finish = group_finish};

const tfc_op tfc_op_GroupByWindowDataset = TFC_DATASET_OP(group_by_window);
const tfc_op tfc_op_ExperimentalGroupByWindowDataset = TFC_DATASET_OP(group_by_window);
