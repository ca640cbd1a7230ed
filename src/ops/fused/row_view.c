#include "ops/fused/row_view.h"

#include "kernels/sizes.h"

tfc_row_view tfc_read_row_view(const int64_t **layout) {
    const int64_t *header = *layout, *axes = header + 3, count = header[2];
    tfc_row_view view = {.key_stride = (size_t)header[0], .inner_stride = (size_t)header[1], .rank = 1, .sizes = {1}};
    for (int64_t i = count - 1; i >= 0; i--) {
        const size_t size = (size_t)axes[2 * i], stride = (size_t)axes[2 * i + 1];
        const int last = view.rank - 1;
        if (size == 1 || stride == view.strides[last] * view.sizes[last]) {
            view.sizes[last] *= size;
            continue;
        }
        view.rank += view.sizes[last] != 1;
        view.sizes[view.rank - 1] = size;
        view.strides[view.rank - 1] = stride;
    }
    *layout = axes + 2 * count;
    return view;
}

void tfc_locate_rows(const tfc_row_view *view, size_t first, size_t count, size_t *offsets) {
    for (size_t i = 0; i < count;) {
        size_t offset = 0, index = first + i;
        const size_t end = TFC_MIN(count, i + view->sizes[0] - index % view->sizes[0]);
        for (int axis = 0; axis < view->rank; index /= view->sizes[axis++])
            offset += index % view->sizes[axis] * view->strides[axis];
        for (; i < end; i++, offset += view->strides[0])
            offsets[i] = offset;
    }
}
