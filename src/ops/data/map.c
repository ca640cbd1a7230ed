/* Datasets that apply a function to each element, to change it or to choose it. */
#include "ops/data/function.h"

typedef struct function_dataset {
    tfc_dataset base;
    tfc_closure function;
    bool preserves_cardinality;
    tfc_tuple initial_state; /* Of a scan. */
} function_dataset;

/* ---- Maps and scans. A scan's function takes its state before the element, and gives the next state first. ---- */

typedef struct map_iterator {
    tfc_iterator base;
    tfc_tensors arguments, results; /* Between calls, the arguments are the state alone. */
} map_iterator;

static TF_Code map_set_up(const tfc_call *k, tfc_dataset *dataset) {
    function_dataset *self = (function_dataset *)dataset;
    self->preserves_cardinality = tfc_attr_bool(k->attrs, "preserve_cardinality");
    if (self->preserves_cardinality)
        dataset->cardinality = dataset->input->cardinality;
    TFC_TRY(tfc_keep_argument(k, dataset, "initial_state", &self->initial_state));
    return tfc_keep_closure(k, dataset, "f", "other_arguments", &self->function);
}

static TF_Code map_start(const tfc_call *k, tfc_iterator *it) {
    map_iterator *self = (map_iterator *)it;
    const tfc_tuple *state = &((const function_dataset *)it->dataset)->initial_state;
    TFC_TRY(tfc_tensors_resize(&self->arguments, (size_t)state->count + tfc_iterator_width(it->input), k->status));
    for (int i = 0; i < state->count; i++)
        self->arguments.items[i] = tfc_tensor_retain(state->items[i]);
    return tfc_tensors_resize(&self->results, (size_t)state->count + tfc_iterator_width(it), k->status);
}

/* A function that reaches the end of some other sequence ends this one, unless it has promised not to. */
static TF_Code end_early(const tfc_call *k, const function_dataset *dataset) {
    if (dataset->preserves_cardinality)
        return tfc_invalid(k, "function '%s' ran out of input: %s", dataset->function.function.name,
                           tfc_status_message(k->status));
    tfc_status_clear(k->status);
    return TF_OK;
}

static TF_Code apply(const tfc_call *k, map_iterator *self, tfc_tensor **element) {
    const function_dataset *dataset = (const function_dataset *)self->base.dataset;
    tfc_tensor **state = self->arguments.items, **results = self->results.items;
    int state_count = dataset->initial_state.count;
    TF_Code code = tfc_apply(k, &dataset->function, self->base.place.owner, tfc_tuple_of(state, self->arguments.count),
                             results, (int)self->results.count);
    if (code != TF_OK)
        return code == TF_OUT_OF_RANGE ? end_early(k, dataset) : code;
    for (int i = 0; i < state_count; i++)
        if (results[i]->dtype != state[i]->dtype)
            return tfc_invalid(k, "part %d of the state has changed from %s to %s", i, tfc_dtype_name(state[i]->dtype),
                               tfc_dtype_name(results[i]->dtype));
    tfc_release_tensors(state, (size_t)state_count);
    for (int i = 0; i < (int)self->results.count; i++)
        *(i < state_count ? &state[i] : &element[i - state_count]) = tfc_tensor_retain(results[i]);
    return TF_OK;
}

static TF_Code map_next(const tfc_call *k, tfc_iterator *it, tfc_tensor **element) {
    map_iterator *self = (map_iterator *)it;
    tfc_tensor **input = self->arguments.items + ((const function_dataset *)it->dataset)->initial_state.count;
    TFC_TRY(tfc_iterator_next(k, it->input, input));
    TF_Code code = input[0] ? apply(k, self, element) : TF_OK;
    tfc_release_tensors(input, tfc_iterator_width(it->input));
    tfc_release_tensors(self->results.items, self->results.count);
    return code;
}

static void map_finish(tfc_iterator *it) {
    tfc_tensors_free(&((map_iterator *)it)->arguments);
    tfc_tensors_free(&((map_iterator *)it)->results);
}

const tfc_dataset_kind tfc_map_dataset = {TFC_DATASET_CLASS(function_dataset),
                                          .set_up = map_set_up,
                                          .iterator_size = sizeof(map_iterator),
                                          .start = map_start,
                                          .next = map_next,
                                          .finish = map_finish};

const tfc_op tfc_op_MapDataset = TFC_DATASET_OP(tfc_map_dataset);
const tfc_op tfc_op_ExperimentalMapDataset = TFC_DATASET_OP(tfc_map_dataset);
const tfc_op tfc_op_ParallelMapDataset = TFC_DATASET_OP(tfc_map_dataset);
const tfc_op tfc_op_ParallelMapDatasetV2 = TFC_DATASET_OP(tfc_map_dataset);
const tfc_op tfc_op_ScanDataset = TFC_DATASET_OP(tfc_map_dataset);
const tfc_op tfc_op_ExperimentalScanDataset = TFC_DATASET_OP(tfc_map_dataset);

/* ---- Predicates ---- */

static TF_Code predicate_set_up(const tfc_call *k, tfc_dataset *dataset) {
    return tfc_keep_closure(k, dataset, "predicate", "other_arguments", &((function_dataset *)dataset)->function);
}

/* Takes the input's next element, and releases it unless the predicate holds. */
static TF_Code next_if_true(const tfc_call *k, tfc_iterator *it, tfc_tensor **element) {
    int64_t holds;
    TFC_TRY(tfc_iterator_next(k, it->input, element));
    if (!element[0])
        return TF_OK;
    TFC_TRY(tfc_apply_for_number(k, &((const function_dataset *)it->dataset)->function,
                                 tfc_tuple_of(element, tfc_iterator_width(it)), TF_BOOL, &holds));
    if (!holds)
        tfc_release_tensors(element, tfc_iterator_width(it));
    return TF_OK;
}

static const tfc_dataset_kind take_while = {TFC_DATASET_CLASS(function_dataset), .structure = TFC_AS_INPUT,
                                            .set_up = predicate_set_up, .next = next_if_true};

const tfc_op tfc_op_TakeWhileDataset = TFC_DATASET_OP(take_while);
const tfc_op tfc_op_ExperimentalTakeWhileDataset = TFC_DATASET_OP(take_while);

static TF_Code filter_next(const tfc_call *k, tfc_iterator *it, tfc_tensor **element) {
    while (!element[0] && !it->input->has_ended)
        TFC_TRY(next_if_true(k, it, element));
    return TF_OK;
}

static const tfc_dataset_kind filter = {TFC_DATASET_CLASS(function_dataset), .structure = TFC_AS_INPUT,
                                        .set_up = predicate_set_up, .next = filter_next};

const tfc_op tfc_op_FilterDataset = TFC_DATASET_OP(filter);
const tfc_op tfc_op_ParallelFilterDataset = TFC_DATASET_OP(filter);
