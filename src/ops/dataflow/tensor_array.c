/* Tensor arrays. The first two generations of ops pass handles as strings, which name an array until the run ends. */
#include "ops/dataflow/tensor_array.h"

#include <inttypes.h>

#include "compute/collection_arithmetic.h"
#include "compute/resources.h"
#include "compute/shapes.h"

void tfc_array_close(tfc_tensor_array *array) {
    for (size_t i = 0; i < array->slots.count; i++)
        tfc_tensor_release(array->slots.items[i].value);
    tfc_vector_free(&array->slots);
    array->is_closed = true;
}

static void finish(tfc_object *object) {
    tfc_tensor_array *array = (tfc_tensor_array *)object;
    tfc_array_close(array);
    tfc_map_free(&array->gradients);
    tfc_region_free(&array->region);
    tfc_resource_finish(object);
}

static const tfc_object_class array_class = {"tensor array", sizeof(tfc_tensor_array), finish};
/* Releasing an array recurses through its gradients. */
enum { MAX_ORDER = 64 };

static const char container[] = "_tensor_arrays";

static TF_Code lock_named(const tfc_call *k, tfc_bytes name, bool create, tfc_tensor_array **array) {
    tfc_resource *found;
    TFC_TRY(tfc_store_get(k->run_resources, &array_class, tfc_bytes_of(container), name, create, &found, k->status));
    *array = (tfc_tensor_array *)found;
    TF_Code code = tfc_lock_resource(k, found);
    tfc_object_release(found);
    return code;
}

TF_Code tfc_input_array(const tfc_call *k, TF_DataType dtype, tfc_tensor_array **array) {
    const tfc_tensor *handle = k->in[0];
    if (handle->dtype == TF_STRING && handle->count == 2)
        TFC_TRY(lock_named(k, tfc_string_bytes(tfc_tensor_at(handle, 1)), false, array));
    else
        TFC_TRY(tfc_lock_input(k, 0, &array_class, array));
    if ((*array)->is_closed)
        return tfc_invalid(k, "tensor array '%s' has been closed", (*array)->resource.name);
    if (dtype && dtype != (*array)->dtype)
        return tfc_invalid(k, "tensor array '%s' holds %s, not %s", (*array)->resource.name,
                           tfc_dtype_name((*array)->dtype), tfc_dtype_name(dtype));
    return TF_OK;
}

static TF_Code output_named_array(const tfc_call *k, tfc_tensor_array **array) {
    const char *name = tfc_region_printf(k->scratch, "%s_%zu", k->node->name, k->run_resources->by_name.count);
    if (!name)
        return tfc_out_of_memory(k->status);
    TFC_TRY(tfc_new_output(k, 0, TFC_SHAPE(2)));
    TFC_TRY(tfc_string_assign(tfc_tensor_at(k->out[0], 0), tfc_bytes_of(container), k->status));
    TFC_TRY(tfc_string_assign(tfc_tensor_at(k->out[0], 1), tfc_bytes_of(name), k->status));
    return lock_named(k, tfc_bytes_of(name), true, array);
}

/* `prefix` and `shape` joined, in the array's own memory. Runs of equal shapes share their dimensions. */
static TF_Code keep_shape(const tfc_call *k, tfc_tensor_array *array, tfc_shape prefix, tfc_shape shape,
                          tfc_shape *kept) {
    tfc_infer shapes = {.region = &array->region, .status = k->status};
    if (prefix.rank != 0 || !tfc_shape_equal(shape, array->last_shape))
        TFC_TRY(tfc_concat_shapes(&shapes, prefix, shape, &array->last_shape));
    *kept = array->last_shape;
    return TF_OK;
}

static TF_Code grow(const tfc_call *k, tfc_tensor_array *array, size_t count) {
    if (!tfc_vector_reserve(&array->slots, count))
        return tfc_out_of_memory(k->status);
    while (array->slots.count < count)
        array->slots.items[array->slots.count++] = (tfc_array_slot){0};
    return TF_OK;
}

TF_Code tfc_output_array(const tfc_call *k, TF_DataType dtype, tfc_shape element_shape, size_t count,
                         tfc_tensor_array **array) {
    bool is_named = k->out_facts[0].dtype == TF_STRING;
    TFC_TRY(is_named ? output_named_array(k, array) : tfc_output_new_resource(k, &array_class, array));
    (*array)->dtype = dtype;
    TFC_TRY(keep_shape(k, *array, TFC_SCALAR, element_shape, &(*array)->element_shape));
    return grow(k, *array, count);
}

static TF_Code output_new_gradient(const tfc_call *k, const tfc_tensor_array *array, tfc_shape prefix) {
    tfc_tensor_array *gradient;
    tfc_shape element_shape;
    TFC_TRY(tfc_concat_shapes(TFC_SHAPES_IN(k), prefix, array->element_shape, &element_shape));
    TFC_TRY(tfc_output_array(k, array->dtype, element_shape, array->slots.count, &gradient));
    gradient->resource.object.role = TFC_HANDLE_IS_HELD; /* By `array`. */
    gradient->order = array->order + 1;
    gradient->is_gradient = gradient->clears_after_read = true;
    gradient->has_identical_shapes = array->has_identical_shapes;
    gradient->split_count = array->split_count;
    for (size_t i = 0; i < array->slots.count; i++) {
        const tfc_array_slot *from = &array->slots.items[i];
        tfc_array_slot *to = &gradient->slots.items[i];
        to->is_written = from->is_written;
        if (from->is_written)
            TFC_TRY(keep_shape(k, gradient, prefix, from->shape, &to->shape));
    }
    return TF_OK;
}

TF_Code tfc_output_gradient_array(const tfc_call *k, tfc_tensor_array *array, tfc_bytes source, tfc_shape prefix) {
    if (array->has_summed)
        return tfc_invalid(k, "tensor array '%s' has summed several writes, so it has no gradient",
                           array->resource.name);
    if (array->order == MAX_ORDER)
        return tfc_invalid(k, "gradients of tensor arrays nest at most %d deep", MAX_ORDER);
    array->can_grow = false;
    const tfc_tensor *known = tfc_map_get(&array->gradients, source);
    if (known)
        return tfc_share_output(k, 0, known);
    TFC_TRY(output_new_gradient(k, array, prefix));
    source.data = tfc_region_copy(&array->region, source.data, source.size);
    bool is_kept = source.data && tfc_region_defer(&array->region, tfc_tensor_release, tfc_tensor_retain(k->out[0])) &&
                   tfc_map_put(&array->gradients, source, k->out[0]);
    return is_kept ? TF_OK : tfc_out_of_memory(k->status);
}

static TF_Code check_shape(const tfc_call *k, const tfc_tensor_array *array, tfc_shape shape) {
    if (!tfc_shape_compatible(array->element_shape, shape))
        return tfc_invalid(k, "tensor array '%s' has elements of shape %s, not %s", array->resource.name,
                           TFC_SHAPE_TEXT(array->element_shape), TFC_SHAPE_TEXT(shape));
    return TF_OK;
}

TF_Code tfc_array_refine_shape(const tfc_call *k, tfc_tensor_array *array, tfc_shape shape) {
    TFC_TRY(check_shape(k, array, shape));
    if (tfc_shape_is_known(array->element_shape))
        return TF_OK;
    TFC_TRY(tfc_merge_shapes(TFC_SHAPES_IN(k), array->element_shape, shape, &shape));
    return keep_shape(k, array, TFC_SCALAR, shape, &array->element_shape);
}

static TF_Code find_slot(const tfc_call *k, tfc_tensor_array *array, int64_t index, bool may_grow,
                         tfc_array_slot **slot) {
    if (index < 0 || (!may_grow && (uint64_t)index >= array->slots.count))
        return tfc_invalid(k, "index %" PRId64 " is outside tensor array '%s', which has %zu elements", index,
                           array->resource.name, array->slots.count);
    TFC_TRY(grow(k, array, (size_t)index + 1));
    *slot = &array->slots.items[index];
    return TF_OK;
}

static TF_Code accumulate(const tfc_call *k, tfc_tensor_array *array, tfc_array_slot *slot, const tfc_tensor *value) {
    if (!tfc_shape_equal(slot->shape, value->shape))
        return tfc_invalid(k, "a gradient of shape %s cannot be added to one of shape %s", TFC_SHAPE_TEXT(value->shape),
                           TFC_SHAPE_TEXT(slot->shape));
    if (!slot->value)
        return tfc_tensor_keep(value, &slot->value, k->status);
    array->has_summed = true;
    return tfc_accumulate(k, &slot->value, value);
}

TF_Code tfc_array_write(const tfc_call *k, tfc_tensor_array *array, int64_t index, const tfc_tensor *value) {
    tfc_array_slot *slot;
    TFC_TRY(find_slot(k, array, index, array->can_grow, &slot));
    TFC_TRY(array->has_identical_shapes ? tfc_array_refine_shape(k, array, value->shape)
                                        : check_shape(k, array, value->shape));
    if (slot->is_read || (slot->is_written && !array->is_gradient))
        return tfc_invalid(k, "element %" PRId64 " of tensor array '%s' has been %s already", index,
                           array->resource.name, slot->is_read ? "read" : "written");
    TFC_TRY(tfc_will_hold(array, value, k->status));
    if (slot->is_written)
        return accumulate(k, array, slot, value);
    TFC_TRY(keep_shape(k, array, TFC_SCALAR, value->shape, &slot->shape));
    TFC_TRY(tfc_tensor_keep(value, &slot->value, k->status));
    slot->is_written = true;
    return TF_OK;
}

TF_Code tfc_array_read(const tfc_call *k, tfc_tensor_array *array, int64_t index, tfc_tensor **value) {
    tfc_array_slot *slot;
    TFC_TRY(find_slot(k, array, index, array->is_gradient, &slot));
    if (slot->is_read && array->clears_after_read)
        return tfc_invalid(k, "element %" PRId64 " of tensor array '%s' is gone, because clear_after_read is set",
                           index, array->resource.name);
    if (!slot->is_written && !tfc_shape_is_known(array->element_shape))
        return tfc_invalid(k,
                           "element %" PRId64 " of tensor array '%s' is unwritten, and its shape is known only as %s",
                           index, array->resource.name, TFC_SHAPE_TEXT(array->element_shape));
    if (!slot->is_written)
        slot->shape = array->element_shape;
    if (!slot->value)
        TFC_TRY(tfc_tensor_zeros(array->dtype, slot->shape, &slot->value, k->status));
    slot->is_written = slot->is_read = true;
    *value = tfc_tensor_retain(slot->value);
    if (array->clears_after_read)
        tfc_release_tensors(&slot->value, 1);
    return tfc_release_on_return(k, *value);
}
