/* Making queues, and the order in which each kind gives up its tuples. */
#include "ops/dataflow/queue.h"

#include "compute/resources.h"

static void finish(tfc_object *object) {
    tfc_queue *queue = (tfc_queue *)object;
    while (queue->first_offer)
        tfc_queue_withdraw(queue, queue->first_offer);
    tfc_tensors_free(&queue->tuples);
    tfc_region_free(&queue->region);
    tfc_resource_finish(object);
}

const tfc_object_class tfc_queue_class = {"queue", sizeof(tfc_queue), finish};

static tfc_tensor **tuple_at(const tfc_queue *queue, size_t place) {
    return &queue->tuples.items[place * queue->width];
}

static void swap_tuples(tfc_queue *queue, size_t a, size_t b) {
    for (size_t i = 0; i < queue->width; i++) {
        tfc_tensor *first = tuple_at(queue, a)[i];
        tuple_at(queue, a)[i] = tuple_at(queue, b)[i];
        tuple_at(queue, b)[i] = first;
    }
}

static bool is_more_urgent(const tfc_queue *queue, size_t a, size_t b) {
    return tfc_tensor_int(*tuple_at(queue, a), 0) < tfc_tensor_int(*tuple_at(queue, b), 0);
}

static void sift_up(tfc_queue *queue, size_t place) {
    for (; place > 0 && is_more_urgent(queue, place, (place - 1) / 2); place = (place - 1) / 2)
        swap_tuples(queue, place, (place - 1) / 2);
}

static void sift_down(tfc_queue *queue, size_t count) {
    for (size_t place = 0, child; (child = 2 * place + 1) < count; place = child) {
        child += child + 1 < count && is_more_urgent(queue, child + 1, child);
        if (!is_more_urgent(queue, child, place))
            break;
        swap_tuples(queue, place, child);
    }
}

static void finish_offer(tfc_object *object) {
    tfc_tensors_free(&((tfc_offer *)object)->tuples);
}

tfc_offer *tfc_offer_new(void) {
    static const tfc_object_class offer_class = {"offer", sizeof(tfc_offer), finish_offer};
    return tfc_object_new(&offer_class);
}

/* Space is reserved now for all that is in line, so that admitting cannot fail. */
TF_Code tfc_queue_offer(tfc_queue *queue, tfc_offer *offer, TF_Status *status) {
    if (offer->left == 0)
        return TF_OK;
    if (!tfc_vector_reserve(&queue->tuples, queue->tuples.count + queue->offered * queue->width + offer->tuples.count))
        return tfc_out_of_memory(status);
    *(queue->first_offer ? &queue->last_offer->next : &queue->first_offer) = tfc_object_retain(offer);
    queue->last_offer = offer;
    queue->offered += offer->left;
    queue->deferred_offers += offer->is_deferred;
    offer->is_in_line = true;
    tfc_queue_admit(queue);
    tfc_notify_all(&queue->changed);
    return TF_OK;
}

void tfc_queue_withdraw(tfc_queue *queue, tfc_offer *offer) {
    tfc_offer *before = NULL;
    for (tfc_offer *other = queue->first_offer; other != offer; other = other->next)
        before = other;
    *(before ? &before->next : &queue->first_offer) = offer->next;
    if (queue->last_offer == offer)
        queue->last_offer = before;
    queue->offered -= offer->left;
    queue->deferred_offers -= offer->is_deferred;
    offer->is_in_line = false;
    tfc_object_release(offer);
    tfc_notify_all(&queue->changed);
}

void tfc_queue_admit(tfc_queue *queue) {
    while (queue->first_offer && (queue->size < queue->capacity || queue->size - queue->capacity < queue->demand)) {
        tfc_offer *offer = queue->first_offer;
        for (size_t i = 0; i < queue->width; i++) {
            queue->tuples.items[queue->tuples.count++] = offer->tuples.items[offer->admitted];
            offer->tuples.items[offer->admitted++] = NULL;
        }
        if (queue->kind == TFC_PRIORITY_QUEUE)
            sift_up(queue, queue->size);
        queue->size++;
        queue->offered--;
        if (--offer->left == 0)
            tfc_queue_withdraw(queue, offer);
    }
}

static void take_tuple(tfc_queue *queue, size_t place, tfc_tensor **tuple) {
    for (size_t i = 0; i < queue->width; i++) {
        tuple[i] = tuple_at(queue, place)[i];
        tuple_at(queue, place)[i] = NULL;
    }
}

static void pop_first(tfc_queue *queue, tfc_tensor **tuple) {
    take_tuple(queue, queue->head++, tuple);
    size_t left = --queue->size;
    if (left > queue->head)
        return;
    for (size_t place = 0; place < left; place++)
        swap_tuples(queue, place, queue->head + place);
    queue->tuples.count = left * queue->width;
    queue->head = 0;
}

static void pop_chosen(tfc_queue *queue, tfc_tensor **tuple) {
    size_t last = --queue->size;
    // NOLINTNEXTLINE(clang-analyzer-core.DivideZero): the queue is not empty
    swap_tuples(queue, queue->kind == TFC_SHUFFLE_QUEUE ? tfc_next_word(&queue->random) % (last + 1) : 0, last);
    take_tuple(queue, last, tuple);
    queue->tuples.count -= queue->width;
    if (queue->kind == TFC_PRIORITY_QUEUE)
        sift_down(queue, last);
}

void tfc_queue_pop(tfc_queue *queue, tfc_tensor **tuple) {
    if (queue->size == 0) { /* A queue without capacity hands its tuples straight over. */
        queue->demand++;
        tfc_queue_admit(queue);
        queue->demand--;
    }
    if (queue->kind == TFC_FIFO_QUEUE || queue->kind == TFC_PADDING_QUEUE)
        pop_first(queue, tuple);
    else
        pop_chosen(queue, tuple);
    tfc_queue_admit(queue);
}

static TF_Code describe_components(const tfc_call *k, tfc_queue_kind kind, tfc_queue *queue) {
    tfc_attr_value dtypes = tfc_attr_list(k->attrs, "component_types", TF_ATTR_TYPE);
    tfc_attr_value shapes = tfc_attr_list(k->attrs, "shapes", TF_ATTR_SHAPE);
    if (shapes.count != dtypes.count && (shapes.count > 0 || kind == TFC_PADDING_QUEUE))
        return tfc_invalid(k, "there are %d shapes for %d component_types", shapes.count, dtypes.count);
    size_t first = kind == TFC_PRIORITY_QUEUE;
    queue->width = first + (size_t)dtypes.count;
    queue->has_shapes = shapes.count == dtypes.count;
    queue->components = tfc_region_new(&queue->region, tfc_fact, queue->width);
    if (!queue->components)
        return tfc_out_of_memory(k->status);
    queue->components[0] = (tfc_fact){.dtype = TF_INT64, .shape = TFC_SCALAR};
    tfc_infer copier = {.region = &queue->region, .status = k->status, .out = queue->components + first};
    for (int i = 0; i < dtypes.count; i++) {
        tfc_shape shape = queue->has_shapes ? shapes.shapes[i] : TFC_UNKNOWN_SHAPE;
        if (queue->has_shapes && (kind == TFC_PADDING_QUEUE ? shape.rank < 0 : !tfc_shape_is_known(shape)))
            return tfc_invalid(k, "the shape %s of component %d is too vague", TFC_SHAPE_TEXT(shape), i);
        copier.out[i].dtype = dtypes.types[i];
        TFC_TRY(tfc_set_output_shape(&copier, i, shape));
    }
    return TF_OK;
}

static TF_Code create_run(const tfc_call *k) {
    tfc_queue_kind kind = *(const tfc_queue_kind *)k->data;
    tfc_queue *queue;
    TFC_TRY(tfc_output_named_resource(k, &tfc_queue_class, tfc_shared_name(k), &queue));
    if (queue->kind)
        return queue->kind == kind ? TF_OK : tfc_invalid(k, "queue '%s' is of another kind", queue->resource.name);
    int64_t capacity = tfc_attr_int(k->attrs, "capacity"), reserve = tfc_attr_int(k->attrs, "min_after_dequeue");
    if (kind == TFC_SHUFFLE_QUEUE && (reserve < 0 || (capacity >= 0 && reserve >= capacity)))
        return tfc_invalid(k, "min_after_dequeue must be at least 0, and less than the capacity");
    TFC_TRY(describe_components(k, kind, queue));
    queue->capacity = capacity < 0 ? INT32_MAX : (size_t)TFC_MIN(capacity, INT32_MAX);
    queue->min_after_dequeue = (size_t)TFC_MIN(reserve, INT32_MAX);
    if (kind == TFC_SHUFFLE_QUEUE)
        queue->random.philox = tfc_philox_seeded(tfc_attr_int(k->attrs, "seed"), tfc_attr_int(k->attrs, "seed2"));
    queue->kind = kind;
    return TF_OK;
}

#define QUEUE(kind)                                                                                                    \
    {                                                                                                                  \
        .flags = TFC_OP_NAMES_RESOURCE | TFC_OP_MAKES_OUTPUTS, .shape = tfc_handle_shape, .run = create_run,           \
        .data = &(const tfc_queue_kind) {                                                                              \
            kind                                                                                                       \
        }                                                                                                              \
    }

const tfc_op tfc_op_FIFOQueue = QUEUE(TFC_FIFO_QUEUE);
const tfc_op tfc_op_FIFOQueueV2 = QUEUE(TFC_FIFO_QUEUE);
const tfc_op tfc_op_PaddingFIFOQueue = QUEUE(TFC_PADDING_QUEUE);
const tfc_op tfc_op_PaddingFIFOQueueV2 = QUEUE(TFC_PADDING_QUEUE);
const tfc_op tfc_op_RandomShuffleQueue = QUEUE(TFC_SHUFFLE_QUEUE);
const tfc_op tfc_op_RandomShuffleQueueV2 = QUEUE(TFC_SHUFFLE_QUEUE);
const tfc_op tfc_op_PriorityQueue = QUEUE(TFC_PRIORITY_QUEUE);
const tfc_op tfc_op_PriorityQueueV2 = QUEUE(TFC_PRIORITY_QUEUE);
