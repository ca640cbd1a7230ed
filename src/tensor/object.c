/* The lifetime of objects. */
#include "tensor/object.h"

#include "base/memory/alloc.h"

void *tfc_object_new(const tfc_object_class *class_) {
    tfc_object *object = tfc_calloc(1, class_->size);
    if (object) {
        object->class_ = class_;
        atomic_init(&object->refs, 1);
    }
    return object;
}

void *tfc_object_retain(const void *object) {
    tfc_object *counted = (tfc_object *)object;
    if (counted)
        tfc_ref(&counted->refs);
    return counted;
}

void tfc_object_release(void *object) {
    tfc_object *counted = object;
    if (!counted || !tfc_unref(&counted->refs))
        return;
    if (counted->class_->finish)
        counted->class_->finish(counted);
    tfc_free(counted);
}
