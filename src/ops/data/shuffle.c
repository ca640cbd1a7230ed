/* Datasets that draw random numbers, as TensorFlow draws them for the same seeds. */
#include "ops/data/shuffle.h"

#include "compute/random/philox.h"
#include "compute/resources.h"
#include "compute/row_table.h"

/* ---- Seed generators, which give each iterator of a dataset its stream ---- */

typedef struct seed_generator {
    tfc_resource resource;
    tfc_words first;
    bool varies; /* Otherwise every iterator gets `first` itself. */
    /* TensorFlow rebuilds a pipeline as a tree, so the copies of an op that has seeds but no generator start alike. */
    bool is_copied;
    tfc_entries states; /* The words still to come, by path, or by 0 unless it is copied. */
} seed_generator;

static void finish_generator(tfc_object *object) {
    tfc_entries_clear(&((seed_generator *)object)->states);
    tfc_resource_finish(object);
}

static const tfc_object_class generator_class = {"seed generator", sizeof(seed_generator), finish_generator};

static TF_Code seed_from_arguments(const tfc_call *k, seed_generator *generator, bool varies, bool is_copied) {
    int64_t seed = 0, seed2 = 0;
    TFC_TRY(tfc_int_argument(k, "seed", INT64_MIN, &seed));
    TFC_TRY(tfc_int_argument(k, "seed2", INT64_MIN, &seed2));
    generator->first = (tfc_words){.philox = tfc_philox_seeded(seed, seed2)};
    generator->varies = varies;
    generator->is_copied = is_copied && (seed != 0 || seed2 != 0);
    generator->states = (tfc_entries){.keys = {TF_UINT64, 1}, .values = {TF_UINT8, sizeof(tfc_words)}};
    return TF_OK;
}

static TF_Code next_stream(seed_generator *generator, uint64_t path, tfc_words *out, TF_Status *status) {
    tfc_words state = *out = generator->first;
    if (!generator->varies)
        return TF_OK;
    uint64_t key = generator->is_copied ? path : 0;
    tfc_lock(&generator->resource.lock);
    size_t row = tfc_entries_find(&generator->states, &key);
    if (row != TFC_NO_ROW)
        memcpy(&state, tfc_column_row(&generator->states.values, row), sizeof state);
    uint32_t seed = tfc_next_word(&state), seed2 = tfc_next_word(&state);
    TF_Code code = tfc_entries_put(&generator->states, &key, &state, status);
    tfc_unlock(&generator->resource.lock);
    *out = (tfc_words){.philox = tfc_philox_seeded(seed, seed2)};
    return code;
}

static TF_Code generator_run(const tfc_call *k) {
    seed_generator *generator;
    int64_t varies = true;
    TFC_TRY(tfc_int_argument(k, "reshuffle", false, &varies));
    TFC_TRY(tfc_output_new_resource(k, &generator_class, &generator));
    TFC_TRY(seed_from_arguments(k, generator, varies, false));
    return tfc_new_output(k, 1, TFC_SCALAR);
}

const tfc_op tfc_op_AnonymousSeedGenerator = {
    .flags = TFC_OP_MAKES_OUTPUTS, .shape = tfc_scalar_shapes, .run = generator_run};
const tfc_op tfc_op_AnonymousRandomSeedGenerator = {
    .flags = TFC_OP_MAKES_OUTPUTS, .shape = tfc_scalar_shapes, .run = generator_run};

typedef struct random_dataset {
    tfc_dataset base;
    seed_generator *generator;
    uint64_t buffer_size; /* Of a shuffle. */
} random_dataset;

typedef struct random_iterator {
    tfc_iterator base;
    tfc_words words;
    tfc_backlog buffer; /* Likewise. */
} random_iterator;

/* The op's seed_generator if that is one, and otherwise a new one. */
static TF_Code keep_generator(const tfc_call *k, random_dataset *self, bool varies) {
    int index = tfc_argument_index(k, "seed_generator");
    const tfc_object *given = index >= 0 && k->in[index]->count > 0 ? *(tfc_object **)k->in[index]->data : NULL;
    bool is_given = given && given->class_ == &generator_class;
    self->generator =
        is_given ? tfc_object_retain(given) : tfc_resource_new(&generator_class, tfc_bytes_of(""), tfc_bytes_of(""));
    if (!self->generator || !tfc_region_defer(&self->base.region, tfc_object_release, self->generator))
        return tfc_out_of_memory(k->status);
    return is_given ? TF_OK : seed_from_arguments(k, self->generator, varies, index < 0);
}

static TF_Code random_start(const tfc_call *k, tfc_iterator *it) {
    return next_stream(((const random_dataset *)it->dataset)->generator, it->place.path,
                       &((random_iterator *)it)->words, k->status);
}

/* ---- Random numbers ---- */

static TF_Code numbers_set_up(const tfc_call *k, tfc_dataset *dataset) {
    static const TF_DataType number_type = TF_INT64;
    dataset->structure = (tfc_structure){1, &number_type};
    dataset->cardinality = TFC_INFINITE_CARDINALITY;
    return keep_generator(k, (random_dataset *)dataset, tfc_attr_bool(k->attrs, "rerandomize_each_iteration"));
}

static TF_Code numbers_next(const tfc_call *k, tfc_iterator *it, tfc_tensor **element) {
    int64_t number = tfc_next_word(&((random_iterator *)it)->words);
    return tfc_tensor_from(TF_INT64, TFC_SCALAR, &number, element, k->status);
}

static const tfc_dataset_kind numbers = {
    TFC_DATASET_CLASS(random_dataset),        .structure = TFC_OWN_STRUCTURE, .set_up = numbers_set_up,
    .iterator_size = sizeof(random_iterator), .start = random_start,          .next = numbers_next};

const tfc_op tfc_op_RandomDataset = TFC_DATASET_OP(numbers);
const tfc_op tfc_op_RandomDatasetV2 = TFC_DATASET_OP(numbers);
const tfc_op tfc_op_ExperimentalRandomDataset = TFC_DATASET_OP(numbers);

/* ---- Shuffles ---- */

static TF_Code shuffle_set_up(const tfc_call *k, tfc_dataset *dataset) {
    random_dataset *self = (random_dataset *)dataset;
    int64_t size = 0;
    TFC_TRY(tfc_int_argument(k, "buffer_size", INT64_MIN, &size));
    if (size <= 0 && size != TFC_UNKNOWN_CARDINALITY)
        return tfc_invalid(k, "buffer_size must be positive, or %d for the whole dataset", TFC_UNKNOWN_CARDINALITY);
    self->buffer_size = size > 0 ? (uint64_t)size : INT64_MAX;
    dataset->cardinality = dataset->input->cardinality;
    const tfc_attr_value *reshuffles = tfc_attr_find(k->attrs, "reshuffle_each_iteration");
    return keep_generator(k, self, !reshuffles || tfc_attr_bool(k->attrs, "reshuffle_each_iteration"));
}

/* The oldest element takes the place of the one that is drawn. The input starts with the first draw. */
static TF_Code shuffle_next(const tfc_call *k, tfc_iterator *it, tfc_tensor **element) {
    random_iterator *self = (random_iterator *)it;
    if (!it->input)
        TFC_TRY(tfc_iterator_start(k, it->dataset->input, it->place, &it->input));
    TFC_TRY(tfc_backlog_fill(k, &self->buffer, it->input, ((const random_dataset *)it->dataset)->buffer_size));
    size_t width = tfc_iterator_width(it), count = tfc_backlog_size(&self->buffer) / width;
    if (count == 0)
        return TF_OK;
    tfc_tensor **oldest = self->buffer.tensors.items + self->buffer.gone;
    tfc_tensor **drawn = oldest + tfc_next_word(&self->words) % count * width;
    for (size_t i = 0; i < width; i++) {
        element[i] = drawn[i];
        drawn[i] = oldest[i];
        oldest[i] = NULL;
    }
    tfc_backlog_drop(&self->buffer, width);
    return TF_OK;
}

static void shuffle_finish(tfc_iterator *it) {
    tfc_tensors_free(&((random_iterator *)it)->buffer.tensors);
}

const tfc_dataset_kind tfc_shuffle_dataset = {TFC_DATASET_CLASS(random_dataset),
                                              .structure = TFC_AS_INPUT,
                                              .set_up = shuffle_set_up,
                                              .iterator_size = sizeof(random_iterator),
                                              .starts_input_itself = true,
                                              .start = random_start,
                                              .next = shuffle_next,
                                              .finish = shuffle_finish};

const tfc_op tfc_op_ShuffleDataset = TFC_DATASET_OP(tfc_shuffle_dataset);
const tfc_op tfc_op_ShuffleDatasetV2 = TFC_DATASET_OP(tfc_shuffle_dataset);
const tfc_op tfc_op_ShuffleDatasetV3 = TFC_DATASET_OP(tfc_shuffle_dataset);
