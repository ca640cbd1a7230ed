/* Ops that read a whole dataset in one step. */
#include "ops/data/consume.h"

#include "op/makes.h"
#include "ops/data/batch.h"
#include "ops/data/function.h"

TF_Code tfc_element_shapes(tfc_infer *c) {
    tfc_structure declared;
    TFC_TRY(tfc_require_rank(c, 0, 0));
    TFC_TRY(tfc_declared_structure(c->attrs, NULL, &declared, c->status));
    for (int i = 0; i < c->output_count; i++)
        c->out[i].shape = declared.shapes[i];
    return TF_OK;
}

TF_Code tfc_read_declared(const tfc_call *k, tfc_iterator *iterator, tfc_tensor **element) {
    const tfc_structure *actual = &iterator->dataset->structure;
    tfc_structure declared;
    TFC_TRY(tfc_declared_structure(k->attrs, NULL, &declared, k->status));
    TFC_TRY(tfc_match_structure((tfc_structure){actual->width, actual->types}, declared, k->status));
    TFC_TRY(tfc_iterator_next(k, iterator, element));
    return element[0] ? tfc_match_element(element, declared, k->status) : TF_OK;
}

/* It ends when the kernel returns. */
static TF_Code start_input(const tfc_call *k, int input, tfc_iterator **out) {
    const tfc_dataset *dataset;
    *out = NULL;
    TFC_TRY(tfc_dataset_in(k->in[input], &dataset, k->status));
    TFC_TRY(tfc_iterator_start(k, dataset, (tfc_place){0}, out));
    return tfc_region_defer(k->scratch, tfc_iterator_free, *out) ? TF_OK : tfc_out_of_memory(k->status);
}

static void free_tensors(void *tensors) {
    tfc_tensors_free(tensors);
}

/* Places for that many tensors, which are released when the kernel returns. */
static TF_Code scratch_tensors(const tfc_call *k, size_t count, tfc_tensors **out) {
    *out = tfc_region_new(k->scratch, tfc_tensors, 1);
    if (!*out || !tfc_region_defer(k->scratch, free_tensors, *out))
        return tfc_out_of_memory(k->status);
    return tfc_tensors_resize(*out, count, k->status);
}

static TF_Code cardinality_run(const tfc_call *k) {
    const tfc_dataset *dataset;
    TFC_TRY(tfc_dataset_in(k->in[0], &dataset, k->status));
    *(int64_t *)k->out[0]->data = dataset->cardinality;
    return TF_OK;
}

const tfc_op tfc_op_DatasetCardinality = {.shape = tfc_scalar_shapes, .run = cardinality_run};
const tfc_op tfc_op_ExperimentalDatasetCardinality = {.shape = tfc_scalar_shapes, .run = cardinality_run};

static TF_Code single_element_run(const tfc_call *k) {
    tfc_iterator *iterator;
    int64_t others = 1;
    TFC_TRY(start_input(k, 0, &iterator));
    TFC_TRY(tfc_read_declared(k, iterator, k->out));
    if (!k->out[0])
        return tfc_invalid(k, "the dataset is empty");
    TFC_TRY(tfc_iterator_skip(k, iterator, &others));
    return iterator->has_ended ? TF_OK : tfc_invalid(k, "the dataset has more than one element");
}

const tfc_op tfc_op_DatasetToSingleElement = {
    .flags = TFC_READS_ELEMENTS, .shape = tfc_element_shapes, .run = single_element_run};

/* The outputs hold the state between calls. */
static TF_Code reduce_run(const tfc_call *k) {
    tfc_span initial = tfc_node_input_span(k->node, "initial_state");
    tfc_span captured = tfc_node_input_span(k->node, "other_arguments");
    const tfc_closure function = {
        k->node->graph->library, *tfc_attr_func(k->attrs, "f"), {captured.count, k->in + captured.first}};
    if (initial.count != k->output_count)
        return tfc_invalid(k, "the state has %d parts, but there are %d outputs", initial.count, k->output_count);
    tfc_iterator *iterator;
    tfc_tensors *arguments;
    TFC_TRY(tfc_require_function(k, &function.function));
    TFC_TRY(start_input(k, 0, &iterator));
    TFC_TRY(scratch_tensors(k, (size_t)initial.count + tfc_iterator_width(iterator), &arguments));
    for (int i = 0; i < initial.count; i++)
        TFC_TRY(tfc_share_output(k, i, k->in[initial.first + i]));

    tfc_tensor **state = arguments->items, **element = state + initial.count;
    TFC_TRY(tfc_iterator_next(k, iterator, element));
    while (element[0]) {
        for (int i = 0; i < initial.count; i++) {
            state[i] = k->out[i];
            k->out[i] = NULL;
        }
        TFC_TRY(tfc_apply(k, &function, NULL, tfc_tuple_of(state, arguments->count), k->out, k->output_count));
        tfc_release_tensors(state, (size_t)initial.count);
        TFC_TRY(tfc_iterator_next(k, iterator, element));
    }
    tfc_structure declared;
    TFC_TRY(tfc_declared_structure(k->attrs, NULL, &declared, k->status));
    return tfc_match_element(k->out, declared, k->status);
}

const tfc_op tfc_op_ReduceDataset = {.flags = TFC_READS_ELEMENTS, .shape = tfc_element_shapes, .run = reduce_run};

static TF_Code table_shape(tfc_infer *c) {
    return tfc_require_scalars(c, 0, 2);
}

TFC_MAKES("InitializeTableV2 from InitializeTableFromDataset");

static TF_Code table_run(const tfc_call *k) {
    enum { KEY, VALUE, WIDTH };
    tfc_iterator *iterator;
    tfc_tensors *pairs, *columns;
    TFC_TRY(start_input(k, 1, &iterator));
    if (tfc_iterator_width(iterator) != WIDTH)
        return tfc_invalid(k, "the elements must be pairs of a key and a value");
    TFC_TRY(scratch_tensors(k, 0, &pairs));
    TFC_TRY(scratch_tensors(k, WIDTH, &columns));
    TFC_TRY(tfc_iterator_collect(k, iterator, UINT64_MAX, pairs));
    if (pairs->count == 0)
        return tfc_fail(k->status, TF_OUT_OF_RANGE, "a table cannot be initialized from an empty dataset");
    for (size_t i = 0; i < WIDTH; i++)
        TFC_TRY(tfc_stack_component(k, pairs, WIDTH, i, &columns->items[i]));
    const tfc_tensor *inputs[] = {k->in[0], columns->items[KEY], columns->items[VALUE]};
    return tfc_call_function(
        k,
        &(tfc_invocation){k->node->graph->library, {"InitializeTableV2"}, .input_count = 1 + WIDTH, .inputs = inputs});
}

const tfc_op tfc_op_InitializeTableFromDataset = {.flags = TFC_READS_ELEMENTS, .shape = table_shape, .run = table_run};
