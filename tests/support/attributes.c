/* Turns a term into the arrays that the API's attribute setters take. */
#include "support/attributes.h"

#include <stdlib.h>

#include "support/must.h"
#include "support/tensors.h"

test_attribute attribute_from_term(const term *t) {
    const bool is_list = t->kind == TERM_LIST;
    const size_t count = is_list ? t->count : 1;
    test_attribute a = {
        .kind = TERM_INT,
        .is_list = is_list,
        .count = (int)count,
        .ints = must_allocate(count * sizeof *a.ints),
        .floats = must_allocate(count * sizeof *a.floats),
        .bools = must_allocate(count * sizeof *a.bools),
        .strings = must_allocate(count * sizeof *a.strings),
        .sizes = must_allocate(count * sizeof *a.sizes),
        .types = must_allocate(count * sizeof *a.types),
        .dims = must_allocate(count * sizeof *a.dims),
        .ranks = must_allocate(count * sizeof *a.ranks),
        .tensor = t->kind == TERM_TENSOR ? tensor_from_term(t) : NULL,
    };
    for (size_t i = 0; i < count; i++) {
        const term *item = is_list ? &t->items[i] : t;
        if (item->kind != TERM_INT)
            a.kind = item->kind == TERM_WORD ? TERM_STRING : item->kind;
        element_store(type_of(TF_INT64), &a.ints[i], item->number);
        a.floats[i] = (float)item->number.re;
        a.bools[i] = item->number.re != 0;
        a.strings[i] = item->text;
        a.sizes[i] = item->size;
        a.types[i] = item->type ? item->type->dtype : TF_FLOAT;
        a.dims[i] = item->shape.dims;
        a.ranks[i] = item->shape.rank;
    }
    if (a.kind == TERM_COMPLEX || a.kind == TERM_RANGE || (a.kind >= TERM_TENSOR && !a.tensor))
        die("the value of %s is of no kind that an attribute has", t->key);
    return a;
}

void attribute_free(test_attribute *a) {
    free(a->ints);
    free(a->floats);
    free(a->bools);
    free(a->strings);
    free(a->sizes);
    free(a->types);
    free(a->dims);
    free(a->ranks);
    TF_DeleteTensor(a->tensor);
}
