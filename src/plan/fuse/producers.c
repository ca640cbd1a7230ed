/* Folds what follows a product or a convolution into its epilogue: any arithmetic with constants that amounts to a
 * scale and a bias for each channel, then one other tensor added, then bounds, then an activation. */
#include "compute/elementwise.h"
#include "compute/product/epilogue.h"
#include "plan/fuse/fusions.h"
#include "plan/fuse/producer.h"

/* An epilogue only moves on through these. */
typedef enum stage { SCALING, ADDED, CLAMPED, ACTIVATED } stage;

typedef struct chain {
    tfc_producer producer;
    tfc_output end; /* The producer's tail, or a reshaping of it. */
    stage stage;
    float *scale, *bias; /* For each of the producer's channels. */
    size_t period;       /* After which they repeat. */
    bool is_scaled, is_biased;
    tfc_output addend;
    tfc_clamp clamp;
    tfc_activation activation;
} chain;

static tfc_shape shape_of(tfc_output value) {
    return tfc_output_fact(value)->shape;
}

bool tfc_is_known_reshape(const tfc_node *node) {
    return (tfc_node_is(node, "Reshape") || tfc_node_is(node, "Squeeze") || tfc_node_is(node, "ExpandDims")) &&
           tfc_shape_is_known(node->outputs[0].shape) && tfc_shape_is_known(shape_of(tfc_node_input(node, 0)));
}

TF_Code tfc_add_reshape(tfc_rewrite *r, tfc_output value, tfc_shape shape, tfc_output *out) {
    *out = value;
    if (tfc_shape_equal(shape_of(value), shape))
        return TF_OK;
    tfc_tensor *dims;
    tfc_output inputs[2] = {value};
    TFC_TRY(tfc_tensor_from(TF_INT64, TFC_SHAPE(shape.rank), shape.dims, &dims, r->status));
    TFC_TRY(tfc_add_constant(r, dims, &inputs[1]));
    out->index = 0;
    return tfc_add_op(r, "Reshape", 2, inputs, (tfc_attrs){0}, &out->node);
}

/* The input if it is a finite float constant that varies only along the channels of the chain's end, or NULL. */
static const tfc_tensor *per_channel(const chain *ch, const tfc_node *node, int input) {
    const tfc_tensor *value = tfc_constant_of(tfc_node_input(node, input));
    const tfc_shape shape = shape_of(ch->end);
    if (!value || value->dtype != TF_FLOAT || value->count == 0 || ch->producer.channels % value->count != 0 ||
        value->shape.rank > shape.rank)
        return NULL;
    size_t count = 1;
    for (int back = 1; count < value->count; back++) {
        if (tfc_shape_dim(value->shape, -back) != tfc_shape_dim(shape, -back))
            return NULL;
        count *= (size_t)tfc_shape_dim(shape, -back);
    }
    for (size_t i = 0; i < count; i++)
        if (!isfinite(((const float *)value->data)[i]))
            return NULL;
    return value;
}

static void note_period(chain *ch, size_t period) {
    // NOLINTNEXTLINE(clang-analyzer-core.DivideZero): no operand is empty
    if (ch->period % period != 0)
        ch->period = period % ch->period == 0 ? period : ch->producer.channels;
}

static void shift(chain *ch, const tfc_tensor *amounts, float sign) {
    for (size_t first = 0; first < ch->producer.channels; first += amounts->count)
        for (size_t i = 0; i < amounts->count; i++)
            ch->bias[first + i] += sign * ((const float *)amounts->data)[i];
    note_period(ch, amounts->count);
    ch->is_biased = true;
}

static void scale_channel(chain *ch, size_t channel, size_t period, float factor) {
    for (size_t i = channel; i < ch->producer.channels; i += period) {
        ch->scale[i] *= factor;
        ch->bias[i] *= factor;
    }
    ch->is_scaled = true;
}

static bool is_channels_last(const tfc_node *node) {
    return !tfc_attr_find(node->attrs, "data_format") || tfc_attr_is(node->attrs, "data_format", "NHWC") ||
           tfc_attr_is(node->attrs, "data_format", "NDHWC");
}

static bool is_addition(const tfc_node *node) {
    return tfc_node_is(node, "AddV2") || tfc_node_is(node, "Add") ||
           ((tfc_node_is(node, "BiasAdd") || tfc_node_is(node, "BiasAddV1")) && is_channels_last(node));
}

/* Each of the following takes in the node that `use` leads to, if it can. */

static bool take_shift(chain *ch, const tfc_edge *use) {
    const bool subtracts = tfc_node_is(use->to, "Sub");
    if (!(subtracts || is_addition(use->to)) || ch->stage > (subtracts && use->input == 1 ? SCALING : ADDED))
        return false;
    const tfc_tensor *amounts = per_channel(ch, use->to, 1 - use->input);
    if (!amounts)
        return false;
    if (subtracts && use->input == 1)
        scale_channel(ch, 0, 1, -1);
    shift(ch, amounts, subtracts && use->input == 0 ? -1 : 1);
    return true;
}

static bool take_scale(chain *ch, const tfc_edge *use) {
    const bool divides = (tfc_node_is(use->to, "RealDiv") || tfc_node_is(use->to, "Div")) && use->input == 0;
    if (!(divides || tfc_node_is(use->to, "Mul")) || ch->stage != SCALING)
        return false;
    const tfc_tensor *operand = per_channel(ch, use->to, 1 - use->input);
    if (!operand)
        return false;
    const float *values = operand->data;
    for (size_t i = 0; i < operand->count && divides; i++)
        if (!isnormal(1 / values[i]))
            return false;
    for (size_t i = 0; i < operand->count; i++)
        scale_channel(ch, i, operand->count, divides ? 1 / values[i] : values[i]);
    note_period(ch, operand->count);
    return true;
}

static bool take_addend(chain *ch, const tfc_edge *use) {
    const bool adds = is_addition(use->to) || (tfc_node_is(use->to, "AddN") && use->to->input_count == 2);
    if (!adds || ch->stage != SCALING || !ch->producer.takes_addend)
        return false;
    const tfc_output other = tfc_node_input(use->to, 1 - use->input);
    const int64_t count = tfc_shape_count(use->to->outputs[0].shape);
    if (count <= 0 || tfc_shape_count(shape_of(other)) != count || tfc_shape_count(shape_of(ch->end)) != count)
        return false;
    ch->addend = other;
    ch->stage = ADDED;
    return true;
}

static bool bounds_of(const chain *ch, const tfc_edge *use, tfc_clamp *out) {
    const bool is_maximum = tfc_node_is(use->to, "Maximum");
    if (is_maximum || tfc_node_is(use->to, "Minimum")) {
        const tfc_tensor *bound = per_channel(ch, use->to, 1 - use->input);
        if (!bound || bound->count != 1)
            return false;
        *out = TFC_NO_CLAMP;
        *(is_maximum ? &out->low : &out->high) = *(const float *)bound->data;
        return true;
    }
    *out = (tfc_clamp){0, tfc_node_is(use->to, "Relu6") ? 6 : INFINITY};
    return tfc_node_is(use->to, "Relu") || tfc_node_is(use->to, "Relu6");
}

static bool take_clamp(chain *ch, const tfc_edge *use) {
    tfc_clamp bounds;
    if (ch->stage > CLAMPED || !bounds_of(ch, use, &bounds))
        return false;
    ch->clamp.low = fminf(fmaxf(ch->clamp.low, bounds.low), bounds.high);
    ch->clamp.high = fminf(fmaxf(ch->clamp.high, bounds.low), bounds.high);
    ch->stage = CLAMPED;
    return true;
}

static bool take_activation(chain *ch, const tfc_edge *use) {
    tfc_activation activation;
    if (ch->stage == ACTIVATED || !tfc_activation_of(use->to, &activation))
        return false;
    ch->activation = activation;
    ch->stage = ACTIVATED;
    return true;
}

static void follow(chain *ch) {
    for (const tfc_edge *use; (use = tfc_sole_use(ch->end));) {
        const tfc_output next = {use->to, 0};
        if (take_shift(ch, use) || take_scale(ch, use) || take_addend(ch, use) || take_clamp(ch, use) ||
            take_activation(ch, use)) {
            ch->producer.tail = next;
            ch->producer.has_grown = true;
        } else if (!tfc_is_known_reshape(use->to)) {
            return;
        }
        ch->end = next;
    }
}

static tfc_attr float_list(const char *name, const float *values, size_t count) {
    return (tfc_attr){name, {TF_ATTR_FLOAT, true, (int)count, .floats = values}};
}

static TF_Code replace(tfc_rewrite *r, chain *ch) {
    enum { EPILOGUE_ATTRS = 7 };
    tfc_producer *p = &ch->producer;
    tfc_attr attrs[EPILOGUE_ATTRS + TFC_PRODUCER_ATTRS] = {
        TFC_INT_ATTR("N", ch->addend.node != NULL),
        float_list("scale", ch->scale, ch->is_scaled ? ch->period : 0),
        float_list("bias", ch->bias, ch->is_biased ? ch->period : 0),
        TFC_FLOAT_ATTR("low", ch->clamp.low),
        TFC_FLOAT_ATTR("high", ch->clamp.high),
        TFC_INT_ATTR("activation", ch->activation.op),
        TFC_FLOAT_ATTR("parameter", ch->activation.parameter),
    };
    memcpy(attrs + EPILOGUE_ATTRS, p->attrs, sizeof p->attrs);
    if (ch->addend.node)
        p->inputs[p->input_count++] = ch->addend;
    tfc_output fused = {0};
    TFC_TRY(tfc_add_op(r, p->type, p->input_count, p->inputs, (tfc_attrs){EPILOGUE_ATTRS + p->attr_count, attrs},
                       &fused.node));
    if (tfc_shape_is_known(shape_of(p->tail)))
        TFC_TRY(tfc_add_reshape(r, fused, shape_of(p->tail), &fused));
    return tfc_replace(r, p->tail, fused);
}

static TF_Code fuse_in(tfc_rewrite *r, tfc_region *region, tfc_node *node) {
    enum { MOST_CHANNELS = 1 << 22 };
    chain ch = {.period = 1, .clamp = TFC_NO_CLAMP};
    tfc_producer *p = &ch.producer;
    TFC_TRY(tfc_match_product(r, region, node, p));
    TFC_TRY(tfc_match_convolution(r, region, node, p));
    if (!p->type)
        return TF_OK;
    if (p->channels == 0 || p->channels > MOST_CHANNELS)
        p->channels = 1;
    ch.end = p->tail;
    ch.scale = tfc_region_new(region, float, p->channels);
    ch.bias = tfc_region_new(region, float, p->channels);
    if (!ch.scale || !ch.bias)
        return tfc_out_of_memory(r->status);
    for (size_t i = 0; i < p->channels; i++)
        ch.scale[i] = 1;
    follow(&ch);
    return p->has_grown ? replace(r, &ch) : TF_OK;
}

static TF_Code fuse(tfc_rewrite *r, tfc_node *node) {
    if (node->output_count != 1 || node->outputs[0].dtype != TF_FLOAT || node->outputs[0].shape.rank < 0)
        return TF_OK;
    tfc_region region = {0};
    const TF_Code code = fuse_in(r, &region, node);
    tfc_region_free(&region);
    return code;
}

TF_Code tfc_fuse_producers(tfc_rewrite *r) {
    return tfc_rewrite_each(r, fuse);
}
