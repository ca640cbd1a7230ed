/* Datasets of evenly spaced numbers. */
#include "ops/data/dataset.h"

typedef struct range_dataset {
    tfc_dataset base;
    int64_t start, step;
    uint64_t count;
} range_dataset;

static TF_Code range_set_up(const tfc_call *k, tfc_dataset *dataset) {
    range_dataset *self = (range_dataset *)dataset;
    int64_t stop = 0;
    TFC_TRY(tfc_int_argument(k, "start", INT64_MIN, &self->start));
    TFC_TRY(tfc_int_argument(k, "stop", INT64_MIN, &stop));
    TFC_TRY(tfc_int_argument(k, "step", INT64_MIN, &self->step));
    if (self->step == 0)
        return tfc_invalid(k, "step must not be 0");
    TF_DataType dtype = dataset->structure.types[0];
    if (dataset->structure.width != 1 || !tfc_dtype_is(dtype, TFC_INTEGERS | TFC_FLOATS | TFC_HALVES | TFC_COMPLEXES))
        return tfc_invalid(k, "the elements of a range are single numbers");

    bool ascends = self->step > 0;
    uint64_t span = ascends ? (uint64_t)stop - (uint64_t)self->start : (uint64_t)self->start - (uint64_t)stop;
    uint64_t stride = ascends ? (uint64_t)self->step : -(uint64_t)self->step;
    if (ascends ? stop > self->start : stop < self->start)
        self->count = (span - 1) / stride + 1;
    /* Enumerations and counters ask for this stop, and mean none. */
    bool is_endless = stop == INT64_MAX || self->count > INT64_MAX;
    dataset->cardinality = is_endless ? TFC_INFINITE_CARDINALITY : (int64_t)self->count;
    return TF_OK;
}

static TF_Code range_next(const tfc_call *k, tfc_iterator *it, tfc_tensor **element) {
    const range_dataset *range = (const range_dataset *)it->dataset;
    if ((uint64_t)it->position == range->count)
        return TF_OK;
    int64_t value = (int64_t)((uint64_t)range->start + (uint64_t)it->position++ * (uint64_t)range->step);
    TFC_TRY(tfc_tensor_new(range->base.structure.types[0], TFC_SCALAR, element, k->status));
    tfc_convert(1, TF_INT64, &value, element[0]->dtype, element[0]->data);
    return TF_OK;
}

static const tfc_dataset_kind range = {TFC_DATASET_CLASS(range_dataset), .set_up = range_set_up, .next = range_next};

const tfc_op tfc_op_RangeDataset = TFC_DATASET_OP(range);
