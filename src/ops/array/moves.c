/* The list of moves that is an array op's state. */
#include "ops/array/moves.h"

typedef struct planned_move {
    struct planned_move *next;
    int output, source;
    size_t to_bytes, from_bytes;
    tfc_strided copy;
    tfc_axis axes[];
} planned_move;

typedef struct move_list {
    planned_move *first, *last;
} move_list;

TF_Code tfc_new_axes(tfc_infer *c, int count, tfc_axis **axes) {
    *axes = tfc_region_new(c->region, tfc_axis, (size_t)count);
    return *axes ? TF_OK : tfc_out_of_memory(c->status);
}

static bool copies_one_stretch(const tfc_strided *copy, size_t count) {
    const tfc_tile *tile = &copy->tile;
    return copy->tile_count > 0 && copy->rows == 1 &&
           copy->columns * tile->width == count * tfc_dtype_size(copy->dtype) &&
           tile->to_column == (ptrdiff_t)tile->width && tile->from_column == (ptrdiff_t)tile->width;
}

TF_Code tfc_add_move(tfc_infer *c, tfc_move move) {
    const tfc_fact *output = &c->out[move.output];
    const int64_t count = tfc_shape_count(output->shape);
    const size_t width = tfc_dtype_size(output->dtype);
    if (count <= 0 || (uint64_t)count > PTRDIFF_MAX / 2 / width)
        return TF_OK; /* It is empty, or cannot be allocated. */

    const size_t axes_size = (size_t)move.rank * sizeof(tfc_axis);
    move_list *list = c->state ? (move_list *)c->state : tfc_new_state(c, sizeof *list);
    planned_move *planned = tfc_region_alloc(c->region, 1, sizeof *planned + axes_size);
    if (!list || !planned)
        return tfc_out_of_memory(c->status);
    *planned = (planned_move){NULL, move.output, move.source, move.to_offset * width, move.from_offset * width};
    tfc_copy(planned->axes, move.axes, axes_size);
    planned->copy = tfc_plan_strided(c->runtime->isa, output->dtype, move.rank, planned->axes);
    if (planned->copy.tile_count == 0)
        return TF_OK;
    if (c->output_count == 1 && move.source >= 0 && copies_one_stretch(&planned->copy, (size_t)count))
        return tfc_set_output_view(c, 0, move.source, planned->from_bytes);
    *(list->last ? &list->last->next : &list->first) = planned;
    list->last = planned;
    return TF_OK;
}

TF_Code tfc_run_moves(const tfc_call *k) {
    const move_list *list = k->state;
    for (const planned_move *move = list ? list->first : NULL; move; move = move->next) {
        char *to = k->out[move->output]->data;
        const char *from = move->source >= 0                 ? k->in[move->source]->data
                           : move->source == TFC_FROM_OUTPUT ? to
                                                             : (const char *)&tfc_zero_element;
        const bool is_in_place = move->source >= 0 && to + move->to_bytes == from + move->from_bytes;
        if (!is_in_place)
            TFC_TRY(tfc_run_strided(k, &move->copy, to + move->to_bytes, from + move->from_bytes));
    }
    return TF_OK;
}
