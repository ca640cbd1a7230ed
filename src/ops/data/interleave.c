/* Datasets that make a dataset of each element, and take turns among several of those. A flat map has one at a time. */
#include "base/os/cpus.h"
#include "ops/data/function.h"

enum { AUTOTUNE = -1, CPUS_PER_INPUT = 3 };

typedef struct interleave_dataset {
    tfc_dataset base;
    tfc_closure function;
    int64_t cycle_length, block_length;
} interleave_dataset;

/* The position is the number of elements that this turn has given. */
typedef struct interleave_iterator {
    tfc_iterator base;
    TFC_VECTOR(tfc_iterator *) cycle; /* It grows as the input comes. NULL where one has ended. */
    size_t turn, open_count;
} interleave_iterator;

/* The order of the elements depends on it, and so on the machine, as it does in TensorFlow. */
static TF_Code choose_cycle_length(const tfc_call *k, int64_t *length) {
    int64_t cpus = tfc_available_cpus(), parallel_calls = cpus;
    TFC_TRY(tfc_int_argument(k, "num_parallel_calls", AUTOTUNE, &parallel_calls));
    *length = parallel_calls == AUTOTUNE ? (cpus + CPUS_PER_INPUT - 1) / CPUS_PER_INPUT : TFC_MIN(parallel_calls, cpus);
    return TF_OK;
}

static TF_Code interleave_set_up(const tfc_call *k, tfc_dataset *dataset) {
    interleave_dataset *self = (interleave_dataset *)dataset;
    self->cycle_length = self->block_length = 1;
    TFC_TRY(tfc_int_argument(k, "cycle_length", AUTOTUNE, &self->cycle_length));
    TFC_TRY(tfc_int_argument(k, "block_length", 1, &self->block_length));
    if (self->cycle_length == AUTOTUNE)
        TFC_TRY(choose_cycle_length(k, &self->cycle_length));
    if (self->cycle_length == 0)
        return tfc_invalid(k, "cycle_length must not be 0");
    return tfc_keep_closure(k, dataset, "f", "other_arguments", &self->function);
}

static void end_turn(interleave_iterator *self) {
    const interleave_dataset *dataset = (const interleave_dataset *)self->base.dataset;
    uint64_t length = self->base.input->has_ended ? self->cycle.count : (uint64_t)dataset->cycle_length;
    self->base.position = 0;
    self->turn = self->turn + 1 < length ? self->turn + 1 : 0;
}

static TF_Code open_next(const tfc_call *k, interleave_iterator *self, tfc_iterator **slot) {
    tfc_tensors input = {0};
    TF_Code code = tfc_iterator_append(k, self->base.input, &input);
    if (input.count > 0)
        code = tfc_apply_for_iterator(k, &((const interleave_dataset *)self->base.dataset)->function, &self->base,
                                      tfc_tuple_of(input.items, input.count), slot);
    self->open_count += *slot != NULL;
    tfc_tensors_free(&input);
    return code;
}

static TF_Code interleave_next(const tfc_call *k, tfc_iterator *it, tfc_tensor **element) {
    interleave_iterator *self = (interleave_iterator *)it;
    while (!element[0] && (!it->input->has_ended || self->open_count > 0)) {
        if (self->turn == self->cycle.count && !tfc_vector_push(&self->cycle, NULL))
            return tfc_out_of_memory(k->status);
        tfc_iterator **inner = &self->cycle.items[self->turn];
        if (!*inner)
            TFC_TRY(open_next(k, self, inner));
        if (*inner)
            TFC_TRY(tfc_iterator_next(k, *inner, element));
        if (*inner && !element[0]) {
            tfc_iterator_free(*inner);
            *inner = NULL;
            self->open_count--;
        }
        if (!element[0] || ++it->position == ((const interleave_dataset *)it->dataset)->block_length)
            end_turn(self);
    }
    return TF_OK;
}

static void interleave_finish(tfc_iterator *it) {
    interleave_iterator *self = (interleave_iterator *)it;
    for (size_t i = 0; i < self->cycle.count; i++)
        tfc_iterator_free(self->cycle.items[i]);
    tfc_vector_free(&self->cycle);
}

static const tfc_dataset_kind interleave = {TFC_DATASET_CLASS(interleave_dataset), .set_up = interleave_set_up,
                                            .iterator_size = sizeof(interleave_iterator), .next = interleave_next,
                                            .finish = interleave_finish};

const tfc_op tfc_op_FlatMapDataset = TFC_DATASET_OP(interleave);
const tfc_op tfc_op_InterleaveDataset = TFC_DATASET_OP(interleave);
const tfc_op tfc_op_ParallelInterleaveDataset = TFC_DATASET_OP(interleave);
const tfc_op tfc_op_ParallelInterleaveDatasetV2 = TFC_DATASET_OP(interleave);
const tfc_op tfc_op_ParallelInterleaveDatasetV3 = TFC_DATASET_OP(interleave);
const tfc_op tfc_op_ParallelInterleaveDatasetV4 = TFC_DATASET_OP(interleave);
const tfc_op tfc_op_ExperimentalParallelInterleaveDataset = TFC_DATASET_OP(interleave);
const tfc_op tfc_op_LegacyParallelInterleaveDatasetV2 = TFC_DATASET_OP(interleave);
