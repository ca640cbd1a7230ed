/* Queues, which carry tuples of tensors from one run to another. All that is here needs the queue's lock. */
#pragma once

#include "compute/held_tensors.h"
#include "compute/random/philox.h"

typedef enum tfc_queue_kind {
    TFC_FIFO_QUEUE = 1,
    TFC_PADDING_QUEUE,
    TFC_SHUFFLE_QUEUE,
    TFC_PRIORITY_QUEUE
} tfc_queue_kind;

/* The tuples of one enqueue, which wait in line for room. The line and the op each have a reference. */
typedef struct tfc_offer {
    tfc_object object;
    struct tfc_offer *next;
    tfc_tensors tuples; /* Component after component. */
    size_t admitted;    /* How many of those tensors have gone into the queue. */
    size_t left;        /* How many tuples have not. */
    bool is_in_line;
    bool is_deferred; /* Its op has returned. */
} tfc_offer;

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

    tfc_offer *first_offer, *last_offer;
    size_t offered, deferred_offers; /* The tuples in line, and the offers there whose ops have returned. */
    size_t demand;                   /* The tuples that waiting dequeues want. They need no room. */
    tfc_condition changed;
} tfc_queue;

extern const tfc_object_class tfc_queue_class;

/* An empty offer, or NULL. */
TFC_NODISCARD tfc_offer *tfc_offer_new(void);
/* Puts the offer at the end of the line, and admits what fits. */
TFC_NODISCARD TF_Code tfc_queue_offer(tfc_queue *queue, tfc_offer *offer, TF_Status *status);
/* Takes an offer out of the line, with whatever it has left. */
void tfc_queue_withdraw(tfc_queue *queue, tfc_offer *offer);
/* Moves tuples from the line into the queue while there is room. */
void tfc_queue_admit(tfc_queue *queue);
/* Hands over the next tuple, which must exist, and admits another. */
void tfc_queue_pop(tfc_queue *queue, tfc_tensor **tuple);
