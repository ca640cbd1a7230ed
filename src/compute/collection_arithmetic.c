/* Sums and zeros of collections and ragged tensors. The recursion is as deep as they nest, which collection.c limits.
 */
#include "compute/collection_arithmetic.h"

#include "compute/arithmetic.h"
#include "compute/collection.h"
#include "compute/shapes.h"
#include "compute/variants.h"

/* NULL unless that element is a ragged tensor of numbers. */
static const tfc_stored_variant *ragged_at(const tfc_tensor *variants, size_t index) {
    const tfc_stored_variant *stored = ((tfc_stored_variant *const *)variants->data)[index];
    bool is_ragged = stored && stored->object.class_ == &tfc_stored_variant_class && stored->tensor_count > 0 &&
                     strcmp(stored->type_name, TFC_RAGGED_VARIANT) == 0;
    return is_ragged && tfc_dtype_is_plain(stored->tensors[stored->tensor_count - 1]->dtype) ? stored : NULL;
}

/* Makes that element a ragged tensor like `model`, with the model's values plus those of `addend`, or zeros for NULL.
 */
static TF_Code set_ragged(const tfc_call *k, tfc_tensor *variants, size_t index, const tfc_stored_variant *model,
                          const tfc_stored_variant *addend) {
    tfc_stored_variant **slot = tfc_tensor_at(variants, index);
    TFC_TRY(tfc_copy_stored_variant(model, TFC_RAGGED_VARIANT, slot, k->status));
    tfc_tensor **values = &(*slot)->tensors[(*slot)->tensor_count - 1];
    if (addend)
        return tfc_accumulate(k, values, addend->tensors[addend->tensor_count - 1]);
    TFC_TRY(tfc_tensor_unshare(values, k->status));
    tfc_clear_elements((*values)->dtype, (*values)->data, (*values)->count);
    return TF_OK;
}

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
        if (ragged_at(sum, i) && ragged_at(addend, i)) {
            TFC_TRY(set_ragged(k, sum, i, ragged_at(sum, i), ragged_at(addend, i)));
            continue;
        }
        const tfc_collection *own, *x;
        TFC_TRY(find_operand(k, sum, i, &own));
        TFC_TRY(find_operand(k, addend, i, &x));
        const tfc_object_class *class_ = x->object.class_;
        if (own->object.class_ != class_)
            return tfc_fail(k->status, TF_INTERNAL, "the operands are of different kinds: %s and %s",
                            own->object.class_->name, class_->name);
        tfc_collection **slot = tfc_tensor_at(sum, i);
        TFC_TRY(tfc_collection_unshare(k, slot));
        (*slot)->object.depth = TFC_MAX((*slot)->object.depth, x->object.depth);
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
        if (ragged_at(model, i)) {
            TFC_TRY(set_ragged(k, zeros, i, ragged_at(model, i), NULL));
            continue;
        }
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
