/* What all iterators have in common. */
#include "base/limits.h"
#include "ops/data/dataset.h"

/* Functions can make datasets as they are read, so the depth of the datasets alone does not bound the stack. */
static _Thread_local int depth;

static TF_Code descend(const tfc_call *k) {
    TFC_TRY(tfc_check_interruption(k->interruption, k->status));
    if (depth > TFC_MAX_DATASET_DEPTH)
        return tfc_fail(k->status, TF_RESOURCE_EXHAUSTED, "iterators nest deeper than the limit of %d",
                        TFC_MAX_DATASET_DEPTH);
    depth++;
    return TF_OK;
}

void tfc_iterator_free(void *iterator) {
    tfc_iterator *it = iterator;
    if (!it)
        return;
    if (it->dataset->kind->finish)
        it->dataset->kind->finish(it);
    tfc_iterator_free(it->input);
    tfc_object_release((void *)it->dataset);
    tfc_free(it);
}

static TF_Code start(const tfc_call *k, tfc_iterator *it) {
    const tfc_dataset_kind *kind = it->dataset->kind;
    TFC_TRY(descend(k));
    TF_Code code = TF_OK;
    if (it->dataset->input && !kind->starts_input_itself)
        code = tfc_iterator_start(k, it->dataset->input, it->place, &it->input);
    if (code == TF_OK && kind->start)
        code = kind->start(k, it);
    depth--;
    return code;
}

TF_Code tfc_iterator_start(const tfc_call *k, const tfc_dataset *dataset, tfc_place place, tfc_iterator **slot) {
    tfc_iterator *it = tfc_calloc(1, TFC_MAX(dataset->kind->iterator_size, sizeof *it));
    if (it)
        *it = (tfc_iterator){.dataset = tfc_object_retain(dataset), .place = place};
    tfc_iterator_free(*slot);
    TF_Code code = it ? start(k, it) : tfc_out_of_memory(k->status);
    *slot = code == TF_OK ? it : NULL;
    if (code != TF_OK)
        tfc_iterator_free(it);
    return code;
}

TF_Code tfc_iterator_next(const tfc_call *k, tfc_iterator *iterator, tfc_tensor **element) {
    const tfc_dataset *dataset = iterator->dataset;
    tfc_release_tensors(element, tfc_iterator_width(iterator));
    if (iterator->has_ended)
        return TF_OK;
    TFC_TRY(descend(k));
    TF_Code code = dataset->kind->next(k, iterator, element);
    depth--;
    if (code == TF_OK && element[0])
        code =
            tfc_match_element(element, (tfc_structure){dataset->structure.width, dataset->structure.types}, k->status);
    if (code != TF_OK)
        tfc_release_tensors(element, tfc_iterator_width(iterator));
    else if (!element[0])
        iterator->has_ended = true;
    return code;
}

TF_Code tfc_iterator_append(const tfc_call *k, tfc_iterator *iterator, tfc_tensors *elements) {
    size_t before = elements->count;
    TFC_TRY(tfc_tensors_resize(elements, before + tfc_iterator_width(iterator), k->status));
    TF_Code code = tfc_iterator_next(k, iterator, elements->items + before);
    if (!elements->items[before])
        elements->count = before;
    return code;
}

TF_Code tfc_iterator_collect(const tfc_call *k, tfc_iterator *iterator, uint64_t count, tfc_tensors *elements) {
    while (elements->count / tfc_iterator_width(iterator) < count && !iterator->has_ended)
        TFC_TRY(tfc_iterator_append(k, iterator, elements));
    return TF_OK;
}

TF_Code tfc_iterator_skip(const tfc_call *k, tfc_iterator *iterator, int64_t *count) {
    if (*count == 0)
        return TF_OK;
    tfc_tensors element = {0};
    TF_Code code = tfc_tensors_resize(&element, tfc_iterator_width(iterator), k->status);
    while (code == TF_OK && *count > 0 && !iterator->has_ended) {
        code = tfc_iterator_next(k, iterator, element.items);
        *count -= element.items[0] != NULL;
    }
    tfc_tensors_free(&element);
    return code;
}

TF_Code tfc_backlog_fill(const tfc_call *k, tfc_backlog *backlog, tfc_iterator *iterator, uint64_t count) {
    return tfc_iterator_collect(k, iterator, backlog->gone / tfc_iterator_width(iterator) + count, &backlog->tensors);
}

void tfc_backlog_drop(tfc_backlog *backlog, size_t count) {
    tfc_tensor **items = backlog->tensors.items;
    tfc_release_tensors(items + backlog->gone, count);
    backlog->gone += count;
    size_t left = tfc_backlog_size(backlog);
    if (backlog->gone < left)
        return;
    tfc_copy(items, items + backlog->gone, left * sizeof(tfc_tensor *));
    backlog->tensors.count = left;
    backlog->gone = 0;
}
