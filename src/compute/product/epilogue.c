/* Reads epilogues, and applies them where no kernel does. */
#include "compute/product/epilogue.h"

const tfc_epilogue tfc_no_epilogue = {.channels = 1, .clamp = {-INFINITY, INFINITY}};

/* The list repeated to the length `channels`, which is a multiple of its own. NULL for an empty one. */
static TF_Code repeat_list(tfc_infer *c, tfc_attr_value list, size_t channels, const float **out) {
    if (list.count == 0)
        return TF_OK;
    float *values = tfc_region_buffer(c->region, channels, sizeof *values);
    if (!values)
        return tfc_out_of_memory(c->status);
    for (size_t i = 0; i < channels; i += (size_t)list.count)
        memcpy(values + i, list.floats, (size_t)list.count * sizeof *values);
    *out = values;
    return TF_OK;
}

TF_Code tfc_read_epilogue(tfc_infer *c, size_t channels, tfc_epilogue *out) {
    *out = tfc_no_epilogue;
    out->channels = channels;
    if (!c->node->op->signature)
        return TF_OK;
    const tfc_attr_value scale = tfc_attr_list(c->attrs, "scale", TF_ATTR_FLOAT);
    const tfc_attr_value bias = tfc_attr_list(c->attrs, "bias", TF_ATTR_FLOAT);
    const size_t period = (size_t)TFC_MAX(1, TFC_MAX(scale.count, bias.count));
    if (channels == 0 || channels % period != 0)
        out->channels = period;
    out->has_addend = tfc_attr_int(c->attrs, "N") > 0;
    out->clamp = (tfc_clamp){tfc_attr_float(c->attrs, "low"), tfc_attr_float(c->attrs, "high")};
    out->activation.op = (tfc_float_op)tfc_attr_int(c->attrs, "activation");
    out->activation.parameter = tfc_attr_float(c->attrs, "parameter");
    TFC_TRY(repeat_list(c, scale, out->channels, &out->scale));
    return repeat_list(c, bias, out->channels, &out->bias);
}

void tfc_apply_epilogue(const tfc_call *k, const tfc_epilogue *e) {
    if (tfc_epilogue_is_empty(e))
        return;
    const float *addend = tfc_addend(k, e);
    float *y = k->out[0]->data;
    for (size_t first = 0; first < k->out[0]->count; first += e->channels) {
        for (size_t i = 0; i < e->channels; i++) {
            float x = y[first + i] * (e->scale ? e->scale[i] : 1) + (e->bias ? e->bias[i] : 0);
            x += addend ? addend[first + i] : 0;
            y[first + i] = x < e->clamp.low ? e->clamp.low : x > e->clamp.high ? e->clamp.high : x;
        }
    }
    tfc_finish_block(k->isa, e, y, k->out[0]->count);
}
