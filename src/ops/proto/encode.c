/* EncodeProto. */
#include "ops/proto/fields.h"

static TF_Code encode_shape(tfc_infer *c) {
    tfc_shape batch = TFC_UNKNOWN_SHAPE;
    for (int i = 0; i < c->input_count; i++) {
        const tfc_shape shape = tfc_input_shape(c, i);
        TFC_TRY(tfc_require_min_rank(c, i, 1));
        TFC_TRY(tfc_merge_shapes(c, batch, tfc_shape_slice(shape, 0, shape.rank - 1), &batch));
    }
    const int64_t size_count = tfc_shape_dim(tfc_input_shape(c, 0), -1);
    if (size_count >= 0 && size_count != c->input_count - 1)
        return tfc_when_run(c,
                            tfc_invalid(c, "sizes must have an entry for each of the %d fields", c->input_count - 1));
    return tfc_set_output_shape(c, 0, batch);
}

static TF_Code put_field(const tfc_call *k, const tfc_named_field *field, size_t row, tfc_text *message) {
    const tfc_tensor *values = k->in[1 + field->index];
    const size_t width = (size_t)tfc_shape_dim(values->shape, -1);
    const int32_t count = ((const int32_t *)k->in[0]->data)[row * (size_t)(k->input_count - 1) + (size_t)field->index];
    if (count < 0 || (size_t)count > width)
        return tfc_invalid(k, "message %zu cannot have %d values of field %d, since there are %zu", row, count,
                           field->index, width);
    const bool packs = field->schema.is_packed && count > 0;
    const size_t mark = packs ? tfc_wire_open(message, field->schema.number) : 0;
    for (size_t i = 0; i < (size_t)count; i++) {
        const tfc_wire_field value = tfc_load_field_value(&field->schema, values, row * width + i);
        if (packs)
            tfc_wire_put_number(message, value.type, value.value);
        else
            tfc_wire_put(message, &value);
    }
    if (packs)
        tfc_wire_close_exactly(message, mark);
    return TF_OK;
}

static TF_Code encode_run(const tfc_call *k) {
    const tfc_named_fields *fields = k->state;
    tfc_text *message;
    TFC_TRY(tfc_scratch_text(k, &message));
    for (size_t row = 0; row < k->out[0]->count; row++) {
        for (size_t i = 0; i < fields->count; i++)
            TFC_TRY(put_field(k, &fields->items[i], row, message));
        TFC_TRY(tfc_store_text(k, 0, row, message));
    }
    return TF_OK;
}

const tfc_op tfc_op_EncodeProto = {.shape = encode_shape, .prepare = tfc_prepare_fields, .run = encode_run};
