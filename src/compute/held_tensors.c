/* Cutting tensors into elements, and joining elements into tensors. */
#include "compute/held_tensors.h"

#include <inttypes.h>

#include "compute/shapes.h"

TF_Code tfc_tensors_resize(tfc_tensors *tensors, size_t count, TF_Status *status) {
    if (!tfc_vector_reserve(tensors, count))
        return tfc_out_of_memory(status);
    while (tensors->count > count)
        tfc_tensor_release(tensors->items[--tensors->count]);
    while (tensors->count < count)
        tensors->items[tensors->count++] = NULL;
    return TF_OK;
}

void tfc_tensors_free(tfc_tensors *tensors) {
    for (size_t i = 0; i < tensors->count; i++)
        tfc_tensor_release(tensors->items[i]);
    tfc_vector_free(tensors);
}

TF_Code tfc_shape_assign(tfc_shape *kept, tfc_shape shape, TF_Status *status) {
    int64_t *dims = NULL;
    if (shape.rank >= 0 && !(dims = tfc_calloc((size_t)shape.rank, sizeof *dims)))
        return tfc_out_of_memory(status);
    for (int i = 0; i < shape.rank; i++)
        dims[i] = shape.dims[i];
    tfc_shape_free(*kept);
    *kept = (tfc_shape){shape.rank, dims};
    return TF_OK;
}

void tfc_shape_free(tfc_shape shape) {
    tfc_free((void *)shape.dims);
}

static bool take_role(tfc_object *object, tfc_handle_role role) {
    tfc_handle_role had = TFC_NO_ROLE;
    return atomic_compare_exchange_strong(&object->role, &had, role) || had == role;
}

TF_Code tfc_will_hold(void *holder, const tfc_tensor *value, TF_Status *status) {
    const bool are_handles = value->dtype == TF_RESOURCE;
    for (size_t i = 0; tfc_dtype_is(value->dtype, TFC_OBJECTS) && i < value->count; i++) {
        tfc_object *element = ((tfc_object *const *)value->data)[i];
        if (!element || (!are_handles && element->role != TFC_HOLDS_HANDLES))
            continue;
        if ((are_handles && !take_role(element, TFC_HANDLE_IS_HELD)) || !take_role(holder, TFC_HOLDS_HANDLES))
            return tfc_fail(status, TF_INVALID_ARGUMENT,
                            "a resource cannot both hold handles and have its own handle stored");
    }
    return TF_OK;
}

int tfc_depth_to_hold(const tfc_tensor *value) {
    int depth = 0;
    for (size_t i = 0; value->dtype == TF_VARIANT && i < value->count; i++) {
        const tfc_object *element = ((tfc_object *const *)value->data)[i];
        if (element)
            depth = TFC_MAX(depth, element->depth + 1);
    }
    return depth;
}

TF_Code tfc_tensor_zeros(TF_DataType dtype, tfc_shape shape, tfc_tensor **out, TF_Status *status) {
    TFC_TRY(tfc_tensor_new(dtype, shape, out, status));
    tfc_clear_elements(dtype, (*out)->data, (*out)->count);
    return TF_OK;
}

TF_Code tfc_release_on_return(const tfc_call *k, tfc_tensor *tensor) {
    return tfc_region_defer(k->scratch, tfc_tensor_release, tensor) ? TF_OK : tfc_out_of_memory(k->status);
}

/* The input in a form whose views can be stored. */
static TF_Code lasting_input(const tfc_call *k, int input, const tfc_tensor **out) {
    tfc_tensor *kept;
    TFC_TRY(tfc_tensor_keep(k->in[input], &kept, k->status));
    *out = kept;
    return tfc_release_on_return(k, kept);
}

static TF_Code new_pieces(const tfc_call *k, size_t count, tfc_tensors *pieces) {
    *pieces = (tfc_tensors){tfc_scratch(k, count, sizeof(tfc_tensor *)), count, count};
    return pieces->items ? TF_OK : TF_RESOURCE_EXHAUSTED;
}

/* The piece starts at *offset, which then moves past it. */
static TF_Code cut_piece(const tfc_call *k, const tfc_tensor *whole, size_t *offset, tfc_shape shape,
                         tfc_tensor **piece) {
    TFC_TRY(tfc_tensor_view(whole, *offset, whole->dtype, shape, piece, k->status));
    *offset += tfc_tensor_bytes(*piece);
    return tfc_release_on_return(k, *piece);
}

TF_Code tfc_unstack_input(const tfc_call *k, int input, tfc_tensors *rows) {
    const tfc_tensor *whole;
    TFC_TRY(lasting_input(k, input, &whole));
    TFC_TRY(new_pieces(k, (size_t)whole->shape.dims[0], rows));
    size_t offset = 0;
    for (size_t i = 0; i < rows->count; i++)
        TFC_TRY(cut_piece(k, whole, &offset, tfc_row_shape(whole->shape), &rows->items[i]));
    return TF_OK;
}

static TF_Code sum_lengths(const tfc_call *k, const tfc_tensor *lengths, int64_t *total) {
    *total = 0;
    for (size_t i = 0; i < lengths->count; i++) {
        int64_t length = tfc_tensor_int(lengths, i);
        if (length < 0 || !tfc_checked_add(*total, length, total))
            return tfc_invalid(k, "element %zu cannot have the length %" PRId64, i, length);
    }
    return TF_OK;
}

TF_Code tfc_split_input(const tfc_call *k, int input, const tfc_tensor *lengths, tfc_tensors *pieces) {
    const tfc_tensor *whole;
    int64_t total;
    TFC_TRY(lasting_input(k, input, &whole));
    TFC_TRY(sum_lengths(k, lengths, &total));
    if (total != whole->shape.dims[0])
        return tfc_invalid(k, "the lengths add up to %" PRId64 ", but the tensor has shape %s", total,
                           TFC_SHAPE_TEXT(whole->shape));
    TFC_TRY(new_pieces(k, lengths->count, pieces));
    size_t offset = 0;
    for (size_t i = 0; i < pieces->count; i++) {
        tfc_shape shape;
        TFC_TRY(tfc_concat_shapes(TFC_SHAPES_IN(k), TFC_SHAPE(tfc_tensor_int(lengths, i)), tfc_row_shape(whole->shape),
                                  &shape));
        TFC_TRY(cut_piece(k, whole, &offset, shape, &pieces->items[i]));
    }
    return TF_OK;
}

/* Element i supplies lengths[i] rows of the output, or is one row if `lengths` is NULL. */
static TF_Code join(const tfc_call *k, int output, tfc_tensor *const *elements, size_t count, const int64_t *lengths,
                    int64_t rows, tfc_shape row) {
    for (size_t i = 0; i < count; i++) {
        if (!elements[i])
            continue;
        tfc_shape own = lengths ? tfc_row_shape(elements[i]->shape) : elements[i]->shape;
        if (!tfc_shape_compatible(row, own))
            return tfc_invalid(k, "element %zu has shape %s, which cannot be joined to rows of shape %s", i,
                               TFC_SHAPE_TEXT(elements[i]->shape), TFC_SHAPE_TEXT(row));
        row = own;
    }
    if (!tfc_shape_is_known(row))
        return tfc_invalid(k, "no element has been set, and their shape is known only as %s", TFC_SHAPE_TEXT(row));

    tfc_shape shape;
    TFC_TRY(tfc_concat_shapes(TFC_SHAPES_IN(k), TFC_SHAPE(rows), row, &shape));
    TFC_TRY(tfc_new_output(k, output, shape));
    tfc_tensor *joined = k->out[output];
    size_t row_size = rows > 0 ? joined->count / (size_t)rows : 0, at = 0;
    for (size_t i = 0; i < count; i++) {
        size_t size = lengths ? (size_t)lengths[i] * row_size : row_size;
        if (elements[i])
            TFC_TRY(tfc_copy_elements(joined->dtype, tfc_tensor_at(joined, at), elements[i]->data, size, k->status));
        else
            tfc_clear_elements(joined->dtype, tfc_tensor_at(joined, at), size);
        at += size;
    }
    return TF_OK;
}

TF_Code tfc_output_stacked(const tfc_call *k, int output, tfc_tensor *const *elements, size_t count, tfc_shape shape) {
    return join(k, output, elements, count, NULL, (int64_t)count, shape);
}

TF_Code tfc_output_concatenated(const tfc_call *k, tfc_tensor *const *elements, size_t count, tfc_shape shape) {
    int64_t rows;
    TFC_TRY(sum_lengths(k, k->out[1], &rows));
    return join(k, 0, elements, count, k->out[1]->data, rows, shape);
}
