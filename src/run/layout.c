/* A value lies in the arena if its size is known and nothing needs it after the steps of its routine have run. */
#include "kernels/kept.h"
#include "plan/forms.h"
#include "plan/memory/arena.h"
#include "run/binding.h"

/* A larger value in a branch takes memory only if the branch is taken. */
enum { MOST_RESERVED_FOR_A_BRANCH = 256 << 20 };

typedef struct value_note {
    int root;      /* The slot of the value that it is a view or a part of, or else its own. */
    size_t within; /* How far into its root it starts. */

    /* These are for roots. */
    int last_step; /* That takes it, or a view of it. */
    size_t size;
    bool escapes; /* Something may hold on to it for longer than the layout can tell. */
    bool has_block;
    size_t block;
} value_note;

typedef struct planner {
    tfc_binding *binding;
    TF_Status *status;
    value_note *notes; /* By slot. */
} planner;

typedef TFC_VECTOR(tfc_arena_block) block_list;

static bool is_view(const tfc_bound_step *bound) {
    return bound->readiness == TFC_BOUND && bound->op.views;
}

static bool may_lie_in_arena(const tfc_step *step, const tfc_bound_step *bound, const tfc_fact *fact, size_t *size) {
    if (bound->readiness != TFC_BOUND || bound->op.views || tfc_has_flag(step->node, TFC_OP_MAKES_OUTPUTS))
        return false;
    const int64_t count = tfc_shape_count(fact->shape);
    if (count < 0 || !tfc_dtype_is_plain(fact->dtype) || !tfc_checked_mul(count, tfc_dtype_size(fact->dtype), size))
        return false;
    return *size <= MOST_RESERVED_FOR_A_BRANCH || step->node->liveness == TFC_ALWAYS_LIVE;
}

/* A step that is bound late may turn out to be a view, which needs no copy only if its input is counted. */
static bool may_keep_input(const tfc_step *step, const tfc_bound_step *bound) {
    return !bound->is_dead && bound->readiness == TFC_BOUND_LATE && step->node->op && step->node->op->prepare;
}

static void survey(const planner *p, const tfc_step *step, const tfc_bound_step *bound) {
    for (int i = 0; may_keep_input(step, bound) && i < step->sources.count; i++)
        p->notes[p->notes[step->sources.items[i]].root].escapes = true;
    for (int i = 0; i < step->node->output_count; i++) {
        const int slot = step->first_output + i;
        value_note *note = &p->notes[slot];
        if (is_view(bound)) {
            const value_note *base = &p->notes[step->sources.items[bound->op.views[i].input]];
            *note = (value_note){base->root, base->within + bound->op.views[i].offset};
        } else if (may_lie_in_arena(step, bound, &p->binding->facts[slot], &note->size)) {
            p->binding->places[slot].home = TFC_IN_ARENA;
        }
        const tfc_slot_use *use = &p->binding->program->slots.items[slot];
        value_note *root = &p->notes[note->root];
        root->last_step = TFC_MAX(root->last_step, use->last_step);
        root->escapes |= use->is_exported;
    }
}

static bool stays_in_arena(const planner *p, int slot) {
    return p->binding->places[slot].home == TFC_IN_ARENA && !p->notes[slot].escapes;
}

/* Has the inputs that a step only copies into its output made there. The whole then takes its room from when the first
 * part is made, which a very small one would not repay. Later steps come first, so that nested joins share one block.
 */
static void place_parts(const planner *p, const tfc_step *step, const tfc_bound_step *bound) {
    enum { LEAST_SHARE_OF_AVERAGE = 4 };
    const value_note *output = &p->notes[step->first_output];
    if (!stays_in_arena(p, step->first_output))
        return;
    for (const tfc_part *part = bound->op.parts; part; part = part->next) {
        const int slot = step->sources.items[part->input], root = p->notes[slot].root;
        const tfc_fact *fact = &p->binding->facts[slot];
        value_note *input = &p->notes[root], *whole = &p->notes[output->root];
        if (!stays_in_arena(p, root) || input->root != root || part->offset % TFC_ALIGNMENT != 0 ||
            input->size != (size_t)tfc_shape_count(fact->shape) * tfc_dtype_size(fact->dtype) ||
            input->size <= output->size / (size_t)step->sources.count / LEAST_SHARE_OF_AVERAGE)
            continue;
        input->root = output->root;
        input->within = output->within + part->offset;
        whole->last_step = TFC_MAX(whole->last_step, input->last_step);
    }
}

static void place_all_parts(const planner *p, const tfc_routine *routine, const tfc_bound_step *bound) {
    for (int i = routine->step_count - 1; i >= 0; i--)
        if (bound[i].op.parts)
            place_parts(p, &routine->steps[i], &bound[i]);
    /* The views of a part move with it. */
    for (int slot = routine->first_slot; slot < routine->end_slot; slot++) {
        value_note *note = &p->notes[slot];
        const value_note *root = &p->notes[note->root];
        if (root->root != note->root) {
            note->within += root->within;
            note->root = root->root;
        }
    }
}

static bool is_same_stretch(const tfc_fact *a, const tfc_fact *b) {
    return tfc_shape_count(a->shape) == tfc_shape_count(b->shape) &&
           tfc_dtype_size(a->dtype) == tfc_dtype_size(b->dtype);
}

/* Whether output 0 can overwrite this input: nothing reads its root later, nor now in another arrangement. */
static bool can_overwrite(const planner *p, const tfc_step *step, int step_index, int slot) {
    const value_note *input = &p->notes[slot], *root = &p->notes[input->root];
    if (p->binding->places[slot].home != TFC_IN_ARENA || root->last_step != step_index ||
        root->size != p->notes[step->first_output].size)
        return false;
    const tfc_fact *facts = p->binding->facts;
    for (int i = 0; i < step->sources.count; i++) {
        const int other = step->sources.items[i];
        if (p->notes[other].root == input->root && !is_same_stretch(&facts[other], &facts[step->first_output]))
            return false;
    }
    return true;
}

/* Gives output 0 the block of an input, if it can. */
static bool take_over_block(const planner *p, const tfc_step *step, int step_index, block_list *blocks) {
    enum { MOST_INPUTS_TRIED = 8 };
    value_note *output = &p->notes[step->first_output];
    for (int i = 0; i < TFC_MIN(step->sources.count, MOST_INPUTS_TRIED); i++) {
        const int slot = step->sources.items[i];
        if (!can_overwrite(p, step, step_index, slot))
            continue;
        output->block = p->notes[p->notes[slot].root].block;
        // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): an input in the arena has a block
        blocks->items[output->block].last_step = output->last_step;
        return true;
    }
    return false;
}

static TF_Code add_block(const planner *p, block_list *blocks, tfc_arena_block block, size_t *index) {
    *index = blocks->count;
    return tfc_vector_push(blocks, block) ? TF_OK : tfc_out_of_memory(p->status);
}

static TF_Code find_blocks(const planner *p, const tfc_step *step, int step_index, tfc_bound_step *bound,
                           block_list *blocks) {
    for (int i = 0; i < step->node->output_count; i++) {
        value_note *note = &p->notes[step->first_output + i], *root = &p->notes[note->root];
        tfc_place *place = &p->binding->places[step->first_output + i];
        if (is_view(bound)) {
            place->home = p->binding->places[note->root].home == TFC_IN_ARENA ? TFC_IN_ARENA : TFC_IN_HEAP;
        } else if (place->home == TFC_IN_ARENA && note->escapes) {
            place->home = TFC_IN_HEAP;
        } else if (place->home == TFC_IN_ARENA && !root->has_block) {
            const bool may_overwrite = i == 0 && root == note && tfc_has_flag(step->node, TFC_OP_IN_PLACE);
            root->has_block = true;
            if (!may_overwrite || !take_over_block(p, step, step_index, blocks))
                TFC_TRY(add_block(p, blocks, (tfc_arena_block){root->size, step_index, root->last_step}, &root->block));
        }
    }
    if (is_view(bound) && p->binding->places[step->first_output].home == TFC_IN_ARENA)
        bound->readiness = TFC_DONE;
    return TF_OK;
}

static TF_Code lay_out_routine(const planner *p, const tfc_routine *routine, size_t *size);

/* A loop's body is one block of the routine around it. The note of the body's first slot remembers which. */
static TF_Code find_body_block(const planner *p, const tfc_routine *body, int step_index, block_list *blocks) {
    size_t size;
    TFC_TRY(lay_out_routine(p, body, &size));
    return add_block(p, blocks, (tfc_arena_block){size, step_index, step_index}, &p->notes[body->first_slot].block);
}

static void set_offsets(const planner *p, const tfc_routine *routine, const tfc_arena_block *blocks) {
    tfc_place *places = p->binding->places;
    for (int slot = routine->first_slot; slot < routine->end_slot; slot++)
        if (places[slot].home == TFC_IN_ARENA)
            places[slot].offset = blocks[p->notes[p->notes[slot].root].block].offset + p->notes[slot].within;
    for (const tfc_step *step = routine->steps; step < routine->steps + routine->step_count; step++)
        for (int slot = step->body ? step->body->first_slot : 0; step->body && slot < step->body->end_of_inner_slots;
             slot++)
            if (places[slot].home == TFC_IN_ARENA)
                places[slot].offset += blocks[p->notes[step->body->first_slot].block].offset;
}

static TF_Code place_values(const planner *p, const tfc_routine *routine, block_list *blocks, size_t *size) {
    tfc_bound_step *bound = &p->binding->steps[routine->first_step];
    for (int slot = routine->first_slot; slot < routine->end_slot; slot++)
        p->notes[slot].root = slot;
    for (int i = 0; i < routine->step_count; i++)
        survey(p, &routine->steps[i], &bound[i]);
    if (TFC_KEEPS(ConcatV2) || TFC_KEEPS(Pack)) // NOLINT(misc-redundant-expression): a full build has both
        place_all_parts(p, routine, bound);
    for (int i = 0; i < routine->step_count; i++) {
        TFC_TRY(find_blocks(p, &routine->steps[i], i, &bound[i], blocks));
        if (routine->steps[i].body && !bound[i].is_dead)
            TFC_TRY(find_body_block(p, routine->steps[i].body, i, blocks));
    }
    TFC_TRY(tfc_place_blocks(blocks->count, blocks->items, size, p->status));
    if (blocks->count > 0)
        set_offsets(p, routine, blocks->items);
    return TF_OK;
}

static TF_Code lay_out_routine(const planner *p, const tfc_routine *routine, size_t *size) {
    block_list blocks = {0};
    const TF_Code code = place_values(p, routine, &blocks, size);
    tfc_vector_free(&blocks);
    return code;
}

TF_Code tfc_lay_out(tfc_binding *binding, TF_Status *status) {
    const planner p = {binding, status, tfc_calloc(binding->program->slots.count + 1, sizeof(value_note))};
    if (!p.notes)
        return tfc_out_of_memory(status);
    const TF_Code code = lay_out_routine(&p, &binding->program->main, &binding->arena_size);
    tfc_free(p.notes);
    return code;
}
