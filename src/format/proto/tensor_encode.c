/* Tensors to TensorProto. */
#include "format/proto/codec.h"
#include "format/proto/tensor_proto.h"
#include "format/proto/wire.h"
#include "tensor/convert.h"
#include "tensor/string.h"

static Tfc__ResourceHandleProto *resource_to_proto(tfc_encoder *e, const tfc_resource *resource) {
    Tfc__ResourceHandleProto *proto = tfc_encoder_message(e, &tfc__resource_handle_proto__descriptor);
    if (proto && resource) {
        proto->container = (char *)resource->container;
        proto->name = (char *)resource->name;
    }
    return proto;
}

static Tfc__VariantTensorDataProto *variant_to_proto(tfc_encoder *e, const tfc_object *object) {
    Tfc__VariantTensorDataProto *proto = tfc_encoder_message(e, &tfc__variant_tensor_data_proto__descriptor);
    if (!proto || !object)
        return proto;
    if (object->class_ != &tfc_stored_variant_class) {
        e->code = tfc_fail(e->status, TF_UNIMPLEMENTED, "a %s cannot be serialized", object->class_->name);
        return proto;
    }
    const tfc_stored_variant *variant = (const tfc_stored_variant *)object;
    proto->type_name = (char *)variant->type_name;
    proto->metadata = tfc_field_of_bytes(variant->metadata);
    proto->tensors = tfc_encoder_list(e, variant->tensor_count, &proto->n_tensors);
    for (size_t i = 0; i < proto->n_tensors; i++)
        proto->tensors[i] = tfc_tensor_to_proto(e, variant->tensors[i], TFC_FORM_COMPACT);
    return proto;
}

static void list_strings(tfc_encoder *e, const tfc_tensor *tensor, Tfc__TensorProto *proto) {
    proto->string_val = tfc_encoder_alloc(e, tensor->count, sizeof *proto->string_val);
    proto->n_string_val = proto->string_val ? tensor->count : 0;
    for (size_t i = 0; i < proto->n_string_val; i++)
        proto->string_val[i] = tfc_field_of_bytes(tfc_string_bytes(tfc_tensor_at(tensor, i)));
}

static void list_objects(tfc_encoder *e, const tfc_tensor *tensor, Tfc__TensorProto *proto) {
    void *const *objects = tensor->data;
    if (tensor->dtype == TF_RESOURCE)
        proto->resource_handle_val = tfc_encoder_list(e, tensor->count, &proto->n_resource_handle_val);
    else
        proto->variant_val = tfc_encoder_list(e, tensor->count, &proto->n_variant_val);
    for (size_t i = 0; i < proto->n_resource_handle_val; i++)
        proto->resource_handle_val[i] = resource_to_proto(e, objects[i]);
    for (size_t i = 0; i < proto->n_variant_val; i++)
        proto->variant_val[i] = variant_to_proto(e, objects[i]);
}

/* The types whose field is one of 32-bit integers. */
static void list_widened(tfc_encoder *e, const tfc_tensor *tensor, size_t count, Tfc__TensorProto *proto) {
    int32_t *widened = tfc_encoder_alloc(e, count, sizeof *widened);
    if (!widened)
        return;
    bool is_half = tfc_dtype_is(tensor->dtype, TFC_HALVES);
    tfc_convert(count, is_half ? TF_UINT16 : tensor->dtype, tensor->data, TF_INT32, widened);
    if (is_half) {
        proto->half_val = widened;
        proto->n_half_val = count;
    } else if (tensor->dtype == TF_BOOL) {
        proto->bool_val = widened;
        proto->n_bool_val = count;
    } else {
        proto->int_val = widened;
        proto->n_int_val = count;
    }
}

/* Lists the first `count` elements in the field of their type. */
static void list_numbers(tfc_encoder *e, const tfc_tensor *tensor, size_t count, Tfc__TensorProto *proto) {
    switch (tensor->dtype) {
    case TF_FLOAT:
        proto->float_val = tensor->data;
        proto->n_float_val = count;
        break;
    case TF_DOUBLE:
        proto->double_val = tensor->data;
        proto->n_double_val = count;
        break;
    case TF_COMPLEX64:
        proto->scomplex_val = tensor->data;
        proto->n_scomplex_val = 2 * count;
        break;
    case TF_COMPLEX128:
        proto->dcomplex_val = tensor->data;
        proto->n_dcomplex_val = 2 * count;
        break;
    case TF_INT64:
        proto->int64_val = tensor->data;
        proto->n_int64_val = count;
        break;
    case TF_UINT32:
        proto->uint32_val = tensor->data;
        proto->n_uint32_val = count;
        break;
    case TF_UINT64:
        proto->uint64_val = tensor->data;
        proto->n_uint64_val = count;
        break;
    default:
        list_widened(e, tensor, count, proto);
    }
}

static bool is_uniform(const tfc_tensor *tensor) {
    return tensor->count > 0 && memcmp(tensor->data, tfc_tensor_at(tensor, 1),
                                       tfc_tensor_bytes(tensor) - tfc_dtype_size(tensor->dtype)) == 0;
}

Tfc__TensorProto *tfc_tensor_to_proto(tfc_encoder *e, const tfc_tensor *tensor, tfc_tensor_form form) {
    Tfc__TensorProto *proto = tfc_encoder_message(e, &tfc__tensor_proto__descriptor);
    if (!proto)
        return NULL;
    proto->dtype = (Tfc__DataType)tensor->dtype;
    proto->tensor_shape = tfc_shape_to_proto(e, tensor->shape);
    bool can_list = !tfc_dtype_is(tensor->dtype, TFC_NARROW);
    if (tensor->dtype == TF_STRING)
        list_strings(e, tensor, proto);
    else if (tfc_dtype_is(tensor->dtype, TFC_OBJECTS))
        list_objects(e, tensor, proto);
    else if (can_list && form == TFC_FORM_LISTED)
        list_numbers(e, tensor, tensor->count, proto);
    else if (can_list && form == TFC_FORM_COMPACT && is_uniform(tensor))
        list_numbers(e, tensor, 1, proto);
    else
        proto->tensor_content = (ProtobufCBinaryData){tfc_tensor_bytes(tensor), tensor->data};
    return proto;
}

TF_Code tfc_encode_tensor(const tfc_tensor *tensor, tfc_text *out, TF_Status *status) {
    tfc_encoder e = {.status = status};
    return tfc_encoder_finish(&e, tfc_tensor_to_proto(&e, tensor, TFC_FORM_PACKED), out);
}

TF_Code tfc_encode_packed_tensor(const tfc_tensor *tensor, tfc_text *out, TF_Status *status) {
    tfc_encoder e = {.status = status};
    Tfc__TensorProto *proto = tfc_tensor_to_proto(&e, tensor, TFC_FORM_PACKED);
    tfc_text content = {0};
    if (proto && proto->n_string_val > 0) {
        for (size_t i = 0; i < proto->n_string_val; i++)
            tfc_wire_put_varint(&content, proto->string_val[i].len);
        for (size_t i = 0; i < proto->n_string_val; i++)
            tfc_text_append(&content, proto->string_val[i].data, proto->string_val[i].len);
        proto->n_string_val = 0;
        proto->tensor_content = tfc_field_of_bytes(tfc_text_bytes(&content));
    }
    if (content.failed)
        e.code = tfc_out_of_memory(status);
    TF_Code code = tfc_encoder_finish(&e, proto, out);
    tfc_text_free(&content);
    return code;
}
