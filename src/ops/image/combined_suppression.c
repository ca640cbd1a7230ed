/* CombinedNonMaxSuppression: each class of each image by itself, and then the best of all classes. */
#include "base/sort.h"
#include "op/op.h"
#include "ops/image/suppress.h"

enum { BOXES, SCORES, MOST_PER_CLASS, MOST_IN_ALL, OVERLAP_THRESHOLD, SCORE_THRESHOLD };

static TF_Code detection_count(tfc_infer *c, int64_t classes, int64_t *count) {
    int64_t per_class = TFC_UNKNOWN;
    bool knows_all, knows_per_class;
    *count = TFC_UNKNOWN;
    TFC_TRY(tfc_input_int(c, MOST_IN_ALL, count, &knows_all));
    TFC_TRY(tfc_input_int(c, MOST_PER_CLASS, &per_class, &knows_per_class));
    if ((knows_all && *count <= 0) || (knows_per_class && per_class <= 0))
        return tfc_invalid(c, "max_output_size_per_class and max_total_size must be positive");
    if (tfc_attr_bool(c->attrs, "pad_per_class")) {
        TFC_TRY(tfc_multiply_dims(c, per_class, classes, &per_class));
        *count = TFC_MIN(*count, per_class);
    }
    return TF_OK;
}

static TF_Code combined_shape(tfc_infer *c) {
    tfc_shape boxes, scores;
    TFC_TRY(tfc_input_with_rank(c, BOXES, 4, &boxes));
    TFC_TRY(tfc_input_with_rank(c, SCORES, 3, &scores));
    TFC_TRY(tfc_require_scalars(c, MOST_PER_CLASS, 4));
    bool may_share_boxes = boxes.dims[2] == 1 || boxes.dims[2] == TFC_UNKNOWN;
    TFC_TRY(tfc_merge_shapes(
        c, boxes, TFC_SHAPE(scores.dims[0], scores.dims[1], may_share_boxes ? TFC_UNKNOWN : scores.dims[2], 4),
        &boxes));
    int64_t count, batch = boxes.dims[0];
    TFC_TRY(detection_count(c, scores.dims[2], &count));
    TFC_TRY(tfc_set_output_shape(c, 0, TFC_SHAPE(batch, count, 4)));
    TFC_TRY(tfc_set_output_shape(c, 1, TFC_SHAPE(batch, count)));
    TFC_TRY(tfc_set_output_shape(c, 2, TFC_SHAPE(batch, count)));
    return tfc_set_output_shape(c, 3, TFC_SHAPE(batch));
}

typedef struct image_job {
    tfc_suppression first_class;
    size_t classes;
    tfc_candidate *queues;   /* [workers, boxes] */
    tfc_candidate *selected; /* [classes, most] */
    size_t *counts;          /* [classes] */
    size_t *places;          /* Three times [classes * most], for ranking all that were selected. */
} image_job;

static const float *boxes_of_class(const image_job *j, size_t class_) {
    return j->first_class.boxes + (j->first_class.box_step > 4 ? 4 * class_ : 0);
}

static void suppress_classes(void *context, size_t begin, size_t end, int worker) {
    const image_job *j = context;
    for (size_t class_ = begin; class_ < end; class_++) {
        tfc_suppression s = j->first_class;
        s.scores += class_;
        s.boxes = boxes_of_class(j, class_);
        j->counts[class_] = tfc_suppress(&s, j->queues + (size_t)worker * s.count, j->selected + class_ * s.most);
    }
}

static bool scores_higher(const void *context, size_t a, size_t b) {
    const image_job *j = context;
    return j->selected[j->places[a]].score > j->selected[j->places[b]].score;
}

static void store_detections(const tfc_call *k, const image_job *j, size_t image) {
    size_t most = j->first_class.most, room = (size_t)k->out[1]->shape.dims[1], count = 0;
    for (size_t class_ = 0; class_ < j->classes; class_++)
        for (size_t i = 0; i < j->counts[class_]; i++)
            j->places[count++] = class_ * most + i;
    size_t *order = j->places + count;
    tfc_sort(count, order, order + count, scores_higher, j);
    count = TFC_MIN(count, room);
    bool clips = tfc_attr_bool(k->attrs, "clip_boxes");
    for (size_t i = 0, at = image * room; i < count; i++, at++) {
        size_t place = j->places[order[i]], class_ = place / most;
        const float *box = boxes_of_class(j, class_) + j->selected[place].box * j->first_class.box_step;
        for (size_t corner = 0; corner < 4; corner++)
            ((float *)k->out[0]->data)[4 * at + corner] = clips && box[corner] < 0   ? 0
                                                          : clips && box[corner] > 1 ? 1
                                                                                     : box[corner];
        ((float *)k->out[1]->data)[at] = j->selected[place].score;
        ((float *)k->out[2]->data)[at] = (float)class_;
    }
    tfc_tensor_set_int(k->out[3], image, (int64_t)count);
}

static TF_Code combined_run(const tfc_call *k) {
    const int64_t *dims = k->in[BOXES]->shape.dims;
    size_t classes = (size_t)k->in[SCORES]->shape.dims[2];
    tfc_suppression s = {
        .count = (size_t)dims[1],
        .most = (size_t)TFC_MIN(tfc_tensor_int(k->in[MOST_PER_CLASS], 0), dims[1]),
        .scores = k->in[SCORES]->data,
        .score_step = classes,
        .boxes = k->in[BOXES]->data,
        .box_step = 4 * (size_t)dims[2],
        .overlap_threshold = (float)tfc_tensor_real(k->in[OVERLAP_THRESHOLD], 0),
        .score_threshold = (float)tfc_tensor_real(k->in[SCORE_THRESHOLD], 0),
    };
    TFC_TRY(tfc_check_suppression(&s, k->status));
    for (int i = 0; i < k->output_count; i++)
        tfc_clear_elements(k->out[i]->dtype, k->out[i]->data, k->out[i]->count);
    if (k->in[SCORES]->count == 0)
        return TF_OK;
    image_job j = {s, classes};
    j.queues = tfc_scratch(k, s.count, (size_t)tfc_pool_width(k->pool) * sizeof *j.queues);
    j.selected = tfc_scratch(k, classes * s.most, sizeof *j.selected);
    j.counts = tfc_scratch(k, classes, sizeof *j.counts);
    j.places = tfc_scratch(k, classes * s.most, 3 * sizeof *j.places);
    if (!j.queues || !j.selected || !j.counts || !j.places)
        return TF_RESOURCE_EXHAUSTED;
    for (size_t image = 0; image < (size_t)dims[0]; image++) {
        tfc_parallel_for(k->pool, classes, 20 * s.count, suppress_classes, &j);
        store_detections(k, &j, image);
        j.first_class.scores += s.count * classes;
        j.first_class.boxes += s.count * s.box_step;
    }
    return TF_OK;
}

const tfc_op tfc_op_CombinedNonMaxSuppression = {.flags = TFC_OP_PURE, .shape = combined_shape, .run = combined_run};
