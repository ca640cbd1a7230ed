/* Queues, which carry tuples of tensors from one run to another. No op waits: one that would have to fails with
 * TF_DEADLINE_EXCEEDED, and leaves the queue as it was. */
#pragma once

#include "compute/held_tensors.h"
#include "compute/random/philox.h"

typedef enum tfc_queue_kind {
    TFC_FIFO_QUEUE = 1,
    TFC_PADDING_QUEUE,
    TFC_SHUFFLE_QUEUE,
    TFC_PRIORITY_QUEUE
} tfc_queue_kind;

typedef struct tfc_queue {
    tfc_resource resource;
    tfc_queue_kind kind;
    tfc_region region;
    size_t width;         /* The number of components. A priority queue's first is the priority. */
    tfc_fact *components; /* Their types and shapes, in `region`. */
    bool has_shapes, is_closed;
    size_t capacity, min_after_dequeue;

    tfc_tensors tuples; /* Component after component. The first `head` tuples are gone. A priority queue's is a heap. */
    size_t head, size;
    tfc_words random;
} tfc_queue;

extern const tfc_object_class tfc_queue_class;

TFC_NODISCARD TF_Code tfc_queue_push(tfc_queue *queue, const tfc_tensor *const *tuple, TF_Status *status);
/* Hands over the next tuple, which must exist. */
void tfc_queue_pop(tfc_queue *queue, tfc_tensor **tuple);
