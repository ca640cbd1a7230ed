/* Sums and zeros of collections. The recursion is as deep as they nest, which collection.c limits. */
#include "compute/collection_arithmetic.h"

#include "compute/arithmetic.h"
#include "compute/collection.h"
#include "compute/shapes.h"

static TF_Code find_operand(const tfc_call *k, const tfc_tensor *variants, size_t index, const tfc_collection **out) {
    const tfc_object *object = ((tfc_object *const *)variants->data)[index];
    TFC_TRY(tfc_find_collection(k, object, out));
    if (*out)
        return TF_OK;
    return tfc_fail(k->status, TF_INTERNAL, "there is no arithmetic on a variant that holds %s",
                    object ? object->class_->name : "nothing");
}

/* NULL stands for zeros on either side. */
static TF_Code add_item(const tfc_call *k, tfc_collection *sum, size_t index, const tfc_tensor *item) {
    if (!item)
        return TF_OK;
    tfc_tensor **own = &sum->items.items[index];
    return *own ? tfc_accumulate(k, own, item) : tfc_collection_set(sum, index, item, k->status);
}

static TF_Code add_map(const tfc_call *k, tfc_collection *sum, const tfc_collection *x) {
    for (size_t row = 0; row < x->codes.count; row++) {
        const void *code = tfc_column_row(&x->codes.keys, row);
        const tfc_tensor *key = x->items.items[2 * row], *value = x->items.items[2 * row + 1];
        size_t own = tfc_entries_find(&sum->codes, code);
        TFC_TRY(own == TFC_NO_ROW ? tfc_collection_insert(sum, code, key, value, k->status)
                                  : add_item(k, sum, 2 * own + 1, value));
    }
    return TF_OK;
}

static TF_Code add_sequence(const tfc_call *k, tfc_collection *sum, const tfc_collection *x) {
    if (sum->dtype != x->dtype)
        return tfc_invalid(k, "lists of %s and %s cannot be added", tfc_dtype_name(sum->dtype),
                           tfc_dtype_name(x->dtype));
    if (sum->items.count != x->items.count)
        return tfc_invalid(k, "the operands have %zu and %zu elements", sum->items.count, x->items.count);
    tfc_shape shape;
    TFC_TRY(tfc_merge_shapes(TFC_SHAPES_IN(k), sum->element_shape, x->element_shape, &shape));
    TFC_TRY(tfc_shape_assign(&sum->element_shape, shape, k->status));
    for (size_t i = 0; i < x->items.count; i++) {
        TFC_TRY(add_item(k, sum, i, x->items.items[i]));
        if (sum->items.items[i] && !tfc_shape_compatible(shape, sum->items.items[i]->shape))
            return tfc_invalid(k, "element %zu has shape %s, but the other list's have %s", i,
                               TFC_SHAPE_TEXT(sum->items.items[i]->shape), TFC_SHAPE_TEXT(shape));
    }
    return TF_OK;
}

static TF_Code add_objects(const tfc_call *k, tfc_tensor *sum, const tfc_tensor *addend) {
    for (size_t i = 0; i < sum->count; i++) {
        const tfc_collection *own, *x;
        TFC_TRY(find_operand(k, sum, i, &own));
        TFC_TRY(find_operand(k, addend, i, &x));
        const tfc_object_class *class_ = x->object.class_;
        if (own->object.class_ != class_)
            return tfc_fail(k->status, TF_INTERNAL, "the operands are of different kinds: %s and %s",
                            own->object.class_->name, class_->name);
        tfc_collection **slot = tfc_tensor_at(sum, i);
        TFC_TRY(tfc_collection_unshare(k, slot));
        (*slot)->depth = TFC_MAX((*slot)->depth, x->depth);
        if (x->object.role == TFC_HOLDS_HANDLES)
            (*slot)->object.role = TFC_HOLDS_HANDLES;
        TFC_TRY(class_ == &tfc_map_class ? add_map(k, *slot, x) : add_sequence(k, *slot, x));
    }
    return TF_OK;
}

TF_Code tfc_accumulate(const tfc_call *k, tfc_tensor **sum, const tfc_tensor *x) {
    if ((*sum)->dtype != x->dtype || !tfc_shape_equal((*sum)->shape, x->shape))
        return tfc_invalid(k, "%s of shape %s cannot be added to %s of shape %s", tfc_dtype_name(x->dtype),
                           TFC_SHAPE_TEXT(x->shape), tfc_dtype_name((*sum)->dtype), TFC_SHAPE_TEXT((*sum)->shape));
    TFC_TRY(tfc_tensor_unshare(sum, k->status));
    if (x->dtype == TF_VARIANT)
        return add_objects(k, *sum, x);
    tfc_loop add = tfc_arithmetic_loop(k->isa, TFC_ADD, x->dtype);
    if (!add)
        return tfc_unsupported_dtype(k, x->dtype);
    tfc_combine(add, x->count, (*sum)->data, x->data, (*sum)->data);
    return TF_OK;
}

TF_Code tfc_add_variants(const tfc_call *k) {
    tfc_tensor *sum = k->out[0];
    TFC_TRY(tfc_copy_elements(TF_VARIANT, sum->data, k->in[0]->data, sum->count, k->status));
    for (int i = 1; i < k->input_count; i++)
        TFC_TRY(add_objects(k, sum, k->in[i]));
    return TF_OK;
}

static TF_Code zero_objects(const tfc_call *k, tfc_tensor *zeros, const tfc_tensor *model);

static TF_Code zero_item(const tfc_call *k, tfc_tensor **item, const tfc_tensor *model) {
    tfc_release_tensors(item, 1);
    if (!model)
        return TF_OK;
    TFC_TRY(tfc_tensor_zeros(model->dtype, model->shape, item, k->status));
    return model->dtype == TF_VARIANT ? zero_objects(k, *item, model) : TF_OK;
}

/* The zero of maps is the empty map. */
static TF_Code zero_objects(const tfc_call *k, tfc_tensor *zeros, const tfc_tensor *model) {
    for (size_t i = 0; i < model->count; i++) {
        const tfc_collection *x;
        TFC_TRY(find_operand(k, model, i, &x));
        tfc_collection **slot = tfc_tensor_at(zeros, i);
        TFC_TRY(x->object.class_ == &tfc_map_class ? tfc_collection_new(&tfc_map_class, slot, k->status)
                                                   : tfc_collection_copy(x, slot, k->status));
        for (size_t j = 0; j < (*slot)->items.count; j++)
            TFC_TRY(zero_item(k, &(*slot)->items.items[j], x->items.items[j]));
    }
    return TF_OK;
}

TF_Code tfc_zero_variants(const tfc_call *k) {
    return zero_objects(k, k->out[0], k->in[0]);
}
