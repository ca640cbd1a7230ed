/* A dataset is a variant that describes a sequence of elements, each a tuple of tensors. An iterator is a place in one.
 * Elements are made one at a time, by the thread that asks for them. */
#pragma once

#include "compute/held_tensors.h"

enum { TFC_INFINITE_CARDINALITY = -1, TFC_UNKNOWN_CARDINALITY = -2 };

/* The types and shapes of an element's components. There is at least one. */
typedef struct tfc_structure {
    int width;
    const TF_DataType *types;
    const tfc_shape *shapes; /* NULL if nothing is known of them. */
} tfc_structure;

static inline tfc_shape tfc_component_shape(tfc_structure structure, int component) {
    return structure.shapes ? structure.shapes[component] : TFC_UNKNOWN_SHAPE;
}

/* The first member of each kind of dataset. Once it has been set up, threads may share it. */
typedef struct tfc_dataset {
    tfc_object object;
    const struct tfc_dataset_kind *kind;
    tfc_region region; /* Holds, or releases, all that the dataset points to. */
    tfc_structure structure;
    int64_t cardinality;
    const struct tfc_dataset *input; /* The op's input_dataset, if it has one. */
} tfc_dataset;

/* Where an iterator stands in its pipeline. All zeros suits one that ends with its kernel. */
typedef struct tfc_place {
    void *owner;   /* The resource that it is a part of, or NULL. */
    uint64_t path; /* Tells apart the ways by which the pipeline reaches one dataset. */
} tfc_place;

/* The place of the iterator over one of several inputs. */
static inline tfc_place tfc_branch_of(tfc_place place, int input) {
    return (tfc_place){place.owner, tfc_hash(&input, sizeof input, place.path)};
}

/* The first member of each kind of iterator, which starts zeroed. It serves one thread at a time. */
typedef struct tfc_iterator {
    const tfc_dataset *dataset;
    tfc_place place;
    struct tfc_iterator *input; /* Over dataset->input, from the start. */
    int64_t position;           /* For the kind's own use. */
    bool has_ended;
} tfc_iterator;

/* Where the structure of a kind's elements comes from. */
typedef enum tfc_structure_source {
    TFC_AS_DECLARED,  /* The op's attributes. */
    TFC_AS_INPUT,     /* The input dataset. */
    TFC_INPUT_TYPES,  /* The same, with the shapes that the attributes declare. */
    TFC_OWN_STRUCTURE /* `set_up`. */
} tfc_structure_source;

typedef struct tfc_dataset_kind {
    tfc_object_class class_; /* From TFC_DATASET_CLASS. */
    tfc_structure_source structure;
    /* Reads the op's other inputs and attributes, and sets the cardinality if it is known. May be NULL. */
    TF_Code (*set_up)(const tfc_call *k, tfc_dataset *dataset);

    size_t iterator_size; /* 0 if a tfc_iterator is enough. */
    bool starts_input_itself;
    /* The kernel `k` of `start` and `next` is the one that reads, and may read without end: keep nothing in its scratch
     * memory. `start` and `finish` may be NULL, and `finish` follows even a failed `start`. */
    TF_Code (*start)(const tfc_call *k, tfc_iterator *iterator);
    /* Fills `element`, which comes as NULLs and stays so at the end. The caller releases it, even after a failure. */
    TF_Code (*next)(const tfc_call *k, tfc_iterator *iterator, tfc_tensor **element);
    void (*finish)(tfc_iterator *iterator);
} tfc_dataset_kind;

void tfc_dataset_finish(tfc_object *object);
#define TFC_DATASET_CLASS(type)                                                                                        \
    { "dataset", sizeof(type), tfc_dataset_finish }

/* ---- Ops ---- */

/* The kernel of an op whose `data` is a kind. */
TF_Code tfc_dataset_run(const tfc_call *k);
#define TFC_DATASET_OP(kind)                                                                                           \
    { .shape = tfc_scalar_shapes, .run = tfc_dataset_run, .data = &(kind) }

/* The flags of an op that reads elements. */
enum { TFC_READS_ELEMENTS = TFC_OP_MAKES_OUTPUTS | TFC_OP_LETS_VARIABLES_CHANGE };

/* ---- Making datasets ---- */

/* Stores a blank dataset in `slot`, an element of a variant tensor, which owns it even after a failure. */
TFC_NODISCARD TF_Code tfc_dataset_new(const tfc_dataset_kind *kind, tfc_dataset **slot, TF_Status *status);
/* The same, set up from the kernel's node. It reads `input` or, for NULL, any input_dataset of the node. */
TFC_NODISCARD TF_Code tfc_dataset_from_node(const tfc_call *k, const tfc_dataset_kind *kind, const tfc_dataset *input,
                                            tfc_dataset **slot);
/* Fails unless the tensor is a scalar that holds a dataset. */
TFC_NODISCARD TF_Code tfc_dataset_in(const tfc_tensor *tensor, const tfc_dataset **out, TF_Status *status);
/* A scalar variant that holds a dataset of `count` elements of those types, which start `stride` tensors apart. It
 * shares the tensors. The caller releases *out, even after a failure. */
TFC_NODISCARD TF_Code tfc_dataset_of_elements(tfc_structure structure, tfc_tensor *const *tensors, size_t count,
                                              size_t stride, tfc_tensor **out, TF_Status *status);

/* For `set_up`. What these give lasts as long as the dataset. */

typedef struct tfc_tuple {
    int count;
    const tfc_tensor *const *items;
} tfc_tuple;

TFC_NODISCARD TF_Code tfc_dataset_keep(tfc_dataset *dataset, const tfc_tensor *tensor, const tfc_tensor **out,
                                       TF_Status *status);
/* The tensors of one of the op's arguments. There are none if this version of the op lacks it. */
TFC_NODISCARD TF_Code tfc_keep_argument(const tfc_call *k, tfc_dataset *dataset, const char *name, tfc_tuple *out);
/* The same for an argument of datasets. */
TFC_NODISCARD TF_Code tfc_keep_datasets(const tfc_call *k, tfc_dataset *dataset, const char *name,
                                        const tfc_dataset ***out, int *count);
/* The place of an argument among the inputs, or -1 if this version of the op lacks it. */
int tfc_argument_index(const tfc_call *k, const char *name);
/* A scalar integer or bool of at least `least`. *value stays if this version of the op lacks it. */
TFC_NODISCARD TF_Code tfc_int_argument(const tfc_call *k, const char *name, int64_t least, int64_t *value);

/* ---- Structures ---- */

/* From output_types, or its like, and output_shapes. It is copied into `region`, or borrowed for NULL. */
TFC_NODISCARD TF_Code tfc_declared_structure(tfc_attrs attrs, tfc_region *region, tfc_structure *out,
                                             TF_Status *status);
/* Fails unless one element could have both. */
TFC_NODISCARD TF_Code tfc_match_structure(tfc_structure actual, tfc_structure wanted, TF_Status *status);
/* `element` has as many components as `wanted`. */
TFC_NODISCARD TF_Code tfc_match_element(tfc_tensor *const *element, tfc_structure wanted, TF_Status *status);

/* ---- Iterating ---- */

static inline bool tfc_is_interruption(TF_Code code) {
    return code == TF_CANCELLED || code == TF_DEADLINE_EXCEEDED;
}

/* Frees what *slot held, and stores an iterator there, or NULL after a failure. It retains the dataset. */
TFC_NODISCARD TF_Code tfc_iterator_start(const tfc_call *k, const tfc_dataset *dataset, tfc_place place,
                                         tfc_iterator **slot);
/* Takes a tfc_iterator or NULL. */
void tfc_iterator_free(void *iterator);

/* Replaces the tensors or NULLs in `element` by the next element, which has the dataset's types and is not borrowed, or
 * by NULLs at the end and after a failure. A failure need not be the end. */
TFC_NODISCARD TF_Code tfc_iterator_next(const tfc_call *k, tfc_iterator *iterator, tfc_tensor **element);

static inline size_t tfc_iterator_width(const tfc_iterator *iterator) {
    return (size_t)iterator->dataset->structure.width;
}

/* Appends the next element to `elements`, unless there is none. */
TFC_NODISCARD TF_Code tfc_iterator_append(const tfc_call *k, tfc_iterator *iterator, tfc_tensors *elements);
/* Appends until `elements` holds `count` of them, or there are no more. */
TFC_NODISCARD TF_Code tfc_iterator_collect(const tfc_call *k, tfc_iterator *iterator, uint64_t count,
                                           tfc_tensors *elements);
/* Drops up to *count elements, and counts it down. */
TFC_NODISCARD TF_Code tfc_iterator_skip(const tfc_call *k, tfc_iterator *iterator, int64_t *count);

/* Tensors that leave at the front and arrive at the back, each in constant time on average. */
typedef struct tfc_backlog {
    tfc_tensors tensors; /* The first `gone` are NULL. */
    size_t gone;
} tfc_backlog;

static inline size_t tfc_backlog_size(const tfc_backlog *backlog) {
    return backlog->tensors.count - backlog->gone;
}

/* Appends until it holds `count` elements, or there are no more. */
TFC_NODISCARD TF_Code tfc_backlog_fill(const tfc_call *k, tfc_backlog *backlog, tfc_iterator *iterator, uint64_t count);
/* Releases the first `count` tensors. */
void tfc_backlog_drop(tfc_backlog *backlog, size_t count);
