/* Datasets that read several others: side by side, one after another, or as a further dataset directs. */
#include <inttypes.h>

#include "ops/data/dataset.h"

typedef struct combined_dataset {
    tfc_dataset base;
    int count;
    const tfc_dataset **inputs;
    bool stops_at_first_end; /* Of a directed one, whose base.input gives the choices. */
} combined_dataset;

typedef struct combined_iterator {
    tfc_iterator base;
    tfc_iterator **inputs;
} combined_iterator;

static TF_Code start_all(const tfc_call *k, tfc_iterator *it) {
    const combined_dataset *dataset = (const combined_dataset *)it->dataset;
    tfc_iterator **inputs = tfc_calloc((size_t)dataset->count, sizeof(tfc_iterator *));
    ((combined_iterator *)it)->inputs = inputs;
    if (!inputs)
        return tfc_out_of_memory(k->status);
    for (int i = 0; i < dataset->count; i++)
        TFC_TRY(tfc_iterator_start(k, dataset->inputs[i], tfc_branch_of(it->place, i), &inputs[i]));
    return TF_OK;
}

static void finish_all(tfc_iterator *it) {
    tfc_iterator **inputs = ((combined_iterator *)it)->inputs;
    for (int i = 0; inputs && i < ((const combined_dataset *)it->dataset)->count; i++)
        tfc_iterator_free(inputs[i]);
    tfc_free(inputs);
}

static TF_Code require_types(const tfc_call *k, const tfc_dataset *input, const tfc_dataset *model) {
    return tfc_match_structure(input->structure, (tfc_structure){model->structure.width, model->structure.types},
                               k->status);
}

/* ---- Side by side ---- */

static TF_Code zip_set_up(const tfc_call *k, tfc_dataset *dataset) {
    combined_dataset *self = (combined_dataset *)dataset;
    TFC_TRY(tfc_keep_datasets(k, dataset, "input_datasets", &self->inputs, &self->count));
    int64_t width = 0, shortest = TFC_INFINITE_CARDINALITY;
    for (int i = 0; i < self->count; i++) {
        int64_t length = self->inputs[i]->cardinality;
        width += self->inputs[i]->structure.width;
        if (length != TFC_INFINITE_CARDINALITY)
            shortest = shortest == TFC_INFINITE_CARDINALITY ? length : TFC_MIN(shortest, length);
    }
    if (width != dataset->structure.width)
        return tfc_invalid(k, "the inputs have %" PRId64 " components in all, but %d are declared", width,
                           dataset->structure.width);
    dataset->cardinality = shortest;
    return TF_OK;
}

/* Every input moves on even if one fails, so that they stay in step. */
static TF_Code zip_next(const tfc_call *k, tfc_iterator *it, tfc_tensor **element) {
    TF_Status first_failure = {0};
    bool has_ended = false;
    tfc_tensor **part = element;
    for (int i = 0; !has_ended && i < ((const combined_dataset *)it->dataset)->count; i++) {
        tfc_iterator *input = ((combined_iterator *)it)->inputs[i];
        if (tfc_iterator_next(k, input, part) != TF_OK && first_failure.code == TF_OK) {
            first_failure = *k->status;
            *k->status = (TF_Status){0};
        }
        tfc_status_clear(k->status);
        has_ended = input->has_ended;
        part += tfc_iterator_width(input);
    }
    if (has_ended)
        tfc_release_tensors(element, tfc_iterator_width(it));
    *k->status = first_failure;
    return first_failure.code;
}

static const tfc_dataset_kind zip = {TFC_DATASET_CLASS(combined_dataset),
                                     .set_up = zip_set_up,
                                     .iterator_size = sizeof(combined_iterator),
                                     .start = start_all,
                                     .next = zip_next,
                                     .finish = finish_all};

const tfc_op tfc_op_ZipDataset = TFC_DATASET_OP(zip);

/* ---- One after another. The position is 1 once the second has started. ---- */

static TF_Code concatenate_set_up(const tfc_call *k, tfc_dataset *dataset) {
    combined_dataset *self = (combined_dataset *)dataset;
    TFC_TRY(tfc_keep_datasets(k, dataset, "another_dataset", &self->inputs, &self->count));
    int64_t first = dataset->input->cardinality, second = self->inputs[0]->cardinality, sum;
    if (first == TFC_INFINITE_CARDINALITY || second == TFC_INFINITE_CARDINALITY)
        dataset->cardinality = TFC_INFINITE_CARDINALITY;
    else if (first >= 0 && second >= 0 && tfc_checked_add(first, second, &sum))
        dataset->cardinality = sum;
    return require_types(k, self->inputs[0], dataset);
}

static TF_Code concatenate_next(const tfc_call *k, tfc_iterator *it, tfc_tensor **element) {
    if (it->input)
        TFC_TRY(tfc_iterator_next(k, it->input, element));
    if (element[0] || it->position == 1)
        return TF_OK;
    TFC_TRY(tfc_iterator_start(k, ((const combined_dataset *)it->dataset)->inputs[0], tfc_branch_of(it->place, 0),
                               &it->input));
    it->position = 1;
    return tfc_iterator_next(k, it->input, element);
}

static const tfc_dataset_kind concatenate = {TFC_DATASET_CLASS(combined_dataset), .structure = TFC_INPUT_TYPES,
                                             .set_up = concatenate_set_up, .next = concatenate_next};

const tfc_op tfc_op_ConcatenateDataset = TFC_DATASET_OP(concatenate);

/* ---- As directed. The position counts the inputs that have ended. ---- */

static TF_Code directed_set_up(const tfc_call *k, tfc_dataset *dataset) {
    static const TF_DataType index_type = TF_INT64;
    combined_dataset *self = (combined_dataset *)dataset;
    const tfc_dataset **choices;
    TFC_TRY(tfc_keep_datasets(k, dataset, "selector_input_dataset", &choices, &self->count));
    dataset->input = choices[0];
    TFC_TRY(tfc_match_structure(choices[0]->structure, (tfc_structure){1, &index_type, &TFC_SCALAR}, k->status));
    TFC_TRY(tfc_keep_datasets(k, dataset, "data_input_datasets", &self->inputs, &self->count));
    self->stops_at_first_end = tfc_attr_bool(k->attrs, "stop_on_empty_dataset");
    for (int i = 0; i < self->count; i++) {
        TFC_TRY(require_types(k, self->inputs[i], dataset));
        if (self->inputs[i]->cardinality == TFC_INFINITE_CARDINALITY)
            dataset->cardinality = TFC_INFINITE_CARDINALITY;
    }
    return TF_OK;
}

/* *chosen is NULL at the end of the choices. */
static TF_Code choose(const tfc_call *k, combined_iterator *self, tfc_iterator **chosen) {
    int count = ((const combined_dataset *)self->base.dataset)->count;
    tfc_tensor *choice = NULL;
    *chosen = NULL;
    TFC_TRY(tfc_iterator_next(k, self->base.input, &choice));
    if (!choice)
        return TF_OK;
    int64_t index = choice->count == 1 ? tfc_tensor_int(choice, 0) : -1;
    tfc_tensor_release(choice);
    if (index < 0 || index >= count)
        return tfc_invalid(k, "each choice must be a scalar in [0, %d)", count);
    *chosen = self->inputs[index];
    return TF_OK;
}

static TF_Code directed_next(const tfc_call *k, tfc_iterator *it, tfc_tensor **element) {
    const combined_dataset *dataset = (const combined_dataset *)it->dataset;
    while (!element[0] && it->position < (dataset->stops_at_first_end ? 1 : dataset->count)) {
        tfc_iterator *chosen;
        TFC_TRY(choose(k, (combined_iterator *)it, &chosen));
        if (!chosen)
            break;
        if (chosen->has_ended)
            continue;
        TFC_TRY(tfc_iterator_next(k, chosen, element));
        it->position += chosen->has_ended;
    }
    return TF_OK;
}

static const tfc_dataset_kind directed = {TFC_DATASET_CLASS(combined_dataset),
                                          .set_up = directed_set_up,
                                          .iterator_size = sizeof(combined_iterator),
                                          .start = start_all,
                                          .next = directed_next,
                                          .finish = finish_all};

const tfc_op tfc_op_DirectedInterleaveDataset = TFC_DATASET_OP(directed);
const tfc_op tfc_op_ExperimentalDirectedInterleaveDataset = TFC_DATASET_OP(directed);
