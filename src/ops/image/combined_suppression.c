/* CombinedNonMaxSuppression: each class of each image by itself, and then the best of all classes. */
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

typedef struct batch_job {
    const tfc_call *k;
    tfc_class_suppression first_image;
    bool clips;
    char *rooms;             /* One for each worker. */
    tfc_candidate *selected; /* [images, most_in_all] */
} batch_job;

static float clip(float corner) {
    return corner < 0 ? 0 : corner > 1 ? 1 : corner;
}

static void suppress_images(void *context, size_t begin, size_t end, int worker) {
    const batch_job *j = context;
    float *boxes = j->k->out[0]->data, *scores = j->k->out[1]->data, *classes = j->k->out[2]->data;
    for (size_t image = begin; image < end; image++) {
        tfc_class_suppression c = j->first_image;
        c.each.scores += image * c.each.count * c.classes;
        c.each.boxes += image * c.each.count * c.each.box_step;
        tfc_candidate *selected = j->selected + image * c.most_in_all;
        const size_t count =
            tfc_suppress_classes(&c, j->rooms + (size_t)worker * tfc_class_suppression_room(&c), selected);
        for (size_t i = 0, at = image * (size_t)j->k->out[1]->shape.dims[1]; i < count; i++, at++) {
            const float *corners = tfc_corners_of(&c.each, selected[i]);
            for (size_t corner = 0; corner < 4; corner++)
                boxes[4 * at + corner] = j->clips ? clip(corners[corner]) : corners[corner];
            scores[at] = selected[i].score;
            classes[at] = (float)selected[i].class_;
        }
        tfc_tensor_set_int(j->k->out[3], image, (int64_t)count);
    }
}

static TF_Code combined_run(const tfc_call *k) {
    const int64_t *dims = k->in[BOXES]->shape.dims;
    const size_t images = (size_t)dims[0], classes = (size_t)k->in[SCORES]->shape.dims[2];
    const int64_t most_in_all = k->out[1]->shape.dims[1];
    const tfc_suppression each = {
        .count = (size_t)dims[1],
        .most = (size_t)TFC_MIN(tfc_tensor_int(k->in[MOST_PER_CLASS], 0), TFC_MIN(dims[1], most_in_all)),
        .scores = k->in[SCORES]->data,
        .boxes = k->in[BOXES]->data,
        .box_step = 4 * (size_t)dims[2],
        .overlap_threshold = (float)tfc_tensor_real(k->in[OVERLAP_THRESHOLD], 0),
        .score_threshold = (float)tfc_tensor_real(k->in[SCORE_THRESHOLD], 0),
    };
    TFC_TRY(tfc_check_suppression(&each, k->status));
    for (int i = 0; i < k->output_count; i++)
        tfc_clear_elements(k->out[i]->dtype, k->out[i]->data, k->out[i]->count);
    if (k->in[SCORES]->count == 0)
        return TF_OK;
    if (each.count * classes > TFC_MOST_CLASS_SCORES)
        return tfc_fail(k->status, TF_RESOURCE_EXHAUSTED, "an image has too many scores: %zu", each.count * classes);
    batch_job j = {k,
                   {each, classes, TFC_MIN((size_t)most_in_all, classes * each.most), k->isa},
                   tfc_attr_bool(k->attrs, "clip_boxes")};
    j.rooms =
        tfc_scratch(k, images > 1 ? (size_t)tfc_pool_width(k->pool) : 1, tfc_class_suppression_room(&j.first_image));
    j.selected = tfc_scratch(k, images * j.first_image.most_in_all, sizeof *j.selected);
    if (!j.rooms || !j.selected)
        return TF_RESOURCE_EXHAUSTED;
    tfc_parallel_for(k->pool, images, each.count * (classes / 4 + 20), suppress_images, &j);
    return TF_OK;
}

const tfc_op tfc_op_CombinedNonMaxSuppression = {.flags = TFC_OP_PURE, .shape = combined_shape, .run = combined_run};
