/* Once the guards say that two feeds have the same batch or length, the plan uses one symbol for both. */
#include "plan/edit.h"
#include "plan/passes.h"

static TF_Code respell_sizes(tfc_rewrite *r, tfc_node *node) {
    const tfc_tensor *old = node->outputs[0].value;
    tfc_tensor *sizes;
    TFC_TRY(tfc_tensor_new(old->dtype, old->shape, &sizes, r->status));
    bool all_numbers = true;
    for (size_t i = 0; i < sizes->count; i++) {
        const int64_t size = tfc_plainest_size(r->graph->symbols, tfc_tensor_int(old, i));
        tfc_tensor_set_int(sizes, i, size);
        all_numbers &= tfc_is_number(size);
    }
    tfc_output respelled;
    TFC_TRY(tfc_add_holder(r, all_numbers ? "Const" : "_Sizes", sizes, &respelled));
    tfc_move_uses((tfc_output){node, 0}, respelled);
    return TF_OK;
}

static TF_Code respell_feeds(tfc_rewrite *r) {
    tfc_infer c = {.out = r->graph->arguments->outputs, .region = &r->graph->region, .status = r->status};
    for (int feed = 0; feed < r->graph->arguments->output_count; feed++) {
        int64_t *dims;
        TFC_TRY(tfc_edit_output_shape(&c, feed, c.out[feed].shape, &dims));
        for (int axis = 0; axis < c.out[feed].shape.rank; axis++)
            dims[axis] = tfc_plainest_size(r->graph->symbols, dims[axis]);
    }
    return TF_OK;
}

TF_Code tfc_use_equal_sizes(tfc_rewrite *r) {
    for (size_t id = 0, count = r->graph->nodes.count; id < count; id++)
        if (r->graph->nodes.items[id]->op == &tfc_op__Sizes)
            TFC_TRY(respell_sizes(r, r->graph->nodes.items[id]));
    r->changed = true;
    return r->graph->is_loop_body ? TF_OK : respell_feeds(r);
}
