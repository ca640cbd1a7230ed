/* Datasets that pass on some of their input's elements, chosen without a function. */
#include <inttypes.h>

#include "compute/row_table.h"
#include "ops/data/dataset.h"

typedef struct counted_dataset {
    tfc_dataset base;
    int64_t count; /* Negative for all. */
} counted_dataset;

static int64_t count_of(const tfc_iterator *it) {
    return ((const counted_dataset *)it->dataset)->count;
}

/* ---- Taking the first ---- */

static TF_Code take_set_up(const tfc_call *k, tfc_dataset *dataset) {
    int64_t *count = &((counted_dataset *)dataset)->count, available = dataset->input->cardinality;
    TFC_TRY(tfc_int_argument(k, "count", INT64_MIN, count));
    if (available == TFC_UNKNOWN_CARDINALITY || *count < 0)
        dataset->cardinality = available;
    else
        dataset->cardinality = available == TFC_INFINITE_CARDINALITY ? *count : TFC_MIN(available, *count);
    return TF_OK;
}

static TF_Code take_next(const tfc_call *k, tfc_iterator *it, tfc_tensor **element) {
    if (it->position == count_of(it))
        return TF_OK;
    TFC_TRY(tfc_iterator_next(k, it->input, element));
    it->position++;
    return TF_OK;
}

static const tfc_dataset_kind take = {TFC_DATASET_CLASS(counted_dataset), .structure = TFC_AS_INPUT,
                                      .set_up = take_set_up, .next = take_next};

const tfc_op tfc_op_TakeDataset = TFC_DATASET_OP(take);

/* ---- Skipping the first. The position counts down those still to be skipped. ---- */

static TF_Code skip_set_up(const tfc_call *k, tfc_dataset *dataset) {
    int64_t *count = &((counted_dataset *)dataset)->count, available = dataset->input->cardinality;
    TFC_TRY(tfc_int_argument(k, "count", INT64_MIN, count));
    dataset->cardinality = available < 0 ? available : *count < 0 ? 0 : TFC_MAX(available - *count, 0);
    return TF_OK;
}

static TF_Code skip_start(const tfc_call *k, tfc_iterator *it) {
    (void)k;
    it->position = count_of(it);
    it->has_ended = it->position < 0;
    return TF_OK;
}

static TF_Code skip_next(const tfc_call *k, tfc_iterator *it, tfc_tensor **element) {
    TFC_TRY(tfc_iterator_skip(k, it->input, &it->position));
    return tfc_iterator_next(k, it->input, element);
}

static const tfc_dataset_kind skip = {TFC_DATASET_CLASS(counted_dataset), .structure = TFC_AS_INPUT,
                                      .set_up = skip_set_up, .start = skip_start, .next = skip_next};

const tfc_op tfc_op_SkipDataset = TFC_DATASET_OP(skip);

/* ---- Taking one in so many. The position is as for skipping. ---- */

typedef struct shard_dataset {
    tfc_dataset base;
    int64_t shard_count, index;
} shard_dataset;

static TF_Code shard_set_up(const tfc_call *k, tfc_dataset *dataset) {
    shard_dataset *self = (shard_dataset *)dataset;
    TFC_TRY(tfc_int_argument(k, "num_shards", 1, &self->shard_count));
    TFC_TRY(tfc_int_argument(k, "index", 0, &self->index));
    if (self->index >= self->shard_count)
        return tfc_invalid(k, "there is no shard %" PRId64 " among %" PRId64, self->index, self->shard_count);
    int64_t all = dataset->input->cardinality;
    dataset->cardinality = all < 0 ? all : all / self->shard_count + (self->index < all % self->shard_count);
    return TF_OK;
}

static TF_Code shard_start(const tfc_call *k, tfc_iterator *it) {
    (void)k;
    it->position = ((const shard_dataset *)it->dataset)->index;
    return TF_OK;
}

static TF_Code shard_next(const tfc_call *k, tfc_iterator *it, tfc_tensor **element) {
    TFC_TRY(skip_next(k, it, element));
    it->position = ((const shard_dataset *)it->dataset)->shard_count - 1;
    return TF_OK;
}

static const tfc_dataset_kind shard = {TFC_DATASET_CLASS(shard_dataset), .structure = TFC_AS_INPUT,
                                       .set_up = shard_set_up, .start = shard_start, .next = shard_next};

const tfc_op tfc_op_ShardDataset = TFC_DATASET_OP(shard);

/* ---- All of them, whose number is declared ---- */

static TF_Code declared_set_up(const tfc_call *k, tfc_dataset *dataset) {
    return tfc_int_argument(k, "cardinality", INT64_MIN, &dataset->cardinality);
}

static TF_Code declared_next(const tfc_call *k, tfc_iterator *it, tfc_tensor **element) {
    int64_t declared = it->dataset->cardinality;
    TFC_TRY(tfc_iterator_next(k, it->input, element));
    it->position += element[0] != NULL;
    bool is_wrong =
        element[0] ? declared != TFC_INFINITE_CARDINALITY && it->position > declared : it->position != declared;
    if (is_wrong)
        return tfc_fail(k->status, TF_FAILED_PRECONDITION,
                        "the dataset has %s%" PRId64 " elements, but its cardinality is declared as %" PRId64,
                        element[0] ? "at least " : "", it->position, declared);
    return TF_OK;
}

static const tfc_dataset_kind declared_count = {TFC_DATASET_CLASS(tfc_dataset), .structure = TFC_AS_INPUT,
                                                .set_up = declared_set_up, .next = declared_next};

const tfc_op tfc_op_AssertCardinalityDataset = TFC_DATASET_OP(declared_count);

/* ---- Those that can be made ---- */

/* The limits of the run are no fault of an element. */
static TF_Code ignore_errors_next(const tfc_call *k, tfc_iterator *it, tfc_tensor **element) {
    for (TF_Code code; (code = tfc_iterator_next(k, it->input, element)) != TF_OK;) {
        if (tfc_is_interruption(code))
            return code;
        TFC_TRY(tfc_forgive(code, k->status));
    }
    return TF_OK;
}

static const tfc_dataset_kind ignore_errors = {TFC_DATASET_CLASS(tfc_dataset), .structure = TFC_AS_INPUT,
                                               .next = ignore_errors_next};

const tfc_op tfc_op_IgnoreErrorsDataset = TFC_DATASET_OP(ignore_errors);
const tfc_op tfc_op_ExperimentalIgnoreErrorsDataset = TFC_DATASET_OP(ignore_errors);

/* ---- The first of each value ---- */

typedef struct unique_iterator {
    tfc_iterator base;
    tfc_entries seen;
} unique_iterator;

static TF_Code unique_set_up(const tfc_call *k, tfc_dataset *dataset) {
    TF_DataType dtype = dataset->structure.types[0];
    if (dataset->structure.width != 1 || (dtype != TF_INT32 && dtype != TF_INT64 && dtype != TF_STRING))
        return tfc_invalid(k, "the elements must be single int32, int64 or string tensors");
    return TF_OK;
}

static TF_Code unique_next(const tfc_call *k, tfc_iterator *it, tfc_tensor **element) {
    tfc_entries *seen = &((unique_iterator *)it)->seen;
    if (it->position++ == 0)
        *seen = (tfc_entries){.keys = {it->dataset->structure.types[0], 1}, .values = {TF_UINT8, 0}};
    do {
        TFC_TRY(tfc_iterator_next(k, it->input, element));
        if (!element[0])
            return TF_OK;
        if (element[0]->count != 1)
            return tfc_invalid(k, "the elements must be scalars, not of shape %s", TFC_SHAPE_TEXT(element[0]->shape));
    } while (tfc_entries_find(seen, element[0]->data) != TFC_NO_ROW);
    return tfc_entries_put(seen, element[0]->data, NULL, k->status);
}

static void unique_finish(tfc_iterator *it) {
    tfc_entries_clear(&((unique_iterator *)it)->seen);
}

static const tfc_dataset_kind unique = {
    TFC_DATASET_CLASS(tfc_dataset),           .structure = TFC_AS_INPUT, .set_up = unique_set_up,
    .iterator_size = sizeof(unique_iterator), .next = unique_next,       .finish = unique_finish};

const tfc_op tfc_op_UniqueDataset = TFC_DATASET_OP(unique);
const tfc_op tfc_op_ExperimentalUniqueDataset = TFC_DATASET_OP(unique);
