/* A frame's memory. execute.c has its runs. */
#include "run/frame.h"

#include "base/memory/budget.h"
#include "base/os/pages.h"

enum {
    RUNS_PER_REVIEW = 16,
    LEAST_SAVING = 64 << 10, /* Less is not worth the faults of growing again. */
};

tfc_frame *tfc_frame_new(tfc_runtime *runtime) {
    tfc_frame *frame = tfc_calloc(1, sizeof *frame);
    if (frame)
        frame->scope = tfc_run_scope_of(runtime);
    return frame;
}

static void unload(tfc_frame *frame) {
    for (int i = 0; frame->binding && i < frame->binding->late_count; i++)
        tfc_region_free(&frame->late_ops[i].region);
    tfc_binding_release(frame->binding);
    frame->binding = NULL;
}

static void free_memory(tfc_frame *frame) {
    unload(frame);
    if (frame->capacity >= LEAST_SAVING)
        tfc_release_pages(frame->memory, frame->capacity);
    tfc_free(frame->memory);
    frame->memory = NULL;
    frame->capacity = 0;
}

void tfc_frame_empty(tfc_frame *frame) {
    free_memory(frame);
    tfc_run_scope_free(&frame->scope);
    tfc_recycler_drain(&frame->recycler);
}

void tfc_frame_free(tfc_frame *frame) {
    if (frame)
        tfc_frame_empty(frame);
    tfc_free(frame);
}

/* Where each table starts in a frame's memory. */
typedef struct table_offsets {
    size_t headers, late_ops, slots, inputs, flags, end;
} table_offsets;

static table_offsets offsets_for(const tfc_binding *binding) {
    const tfc_program *program = binding->program;
    table_offsets at = {0};
    at.late_ops = at.headers + program->slots.count * sizeof(tfc_tensor);
    at.slots = at.late_ops + (size_t)binding->late_count * sizeof(tfc_late_op);
    at.inputs = at.slots + program->slots.count * sizeof(tfc_tensor *);
    at.flags = at.inputs + (size_t)program->most_inputs * sizeof(tfc_tensor *);
    at.end = at.flags + (size_t)program->flag_count;
    return at;
}

static size_t bytes_for(const tfc_binding *binding) {
    return offsets_for(binding).end + TFC_ALIGNMENT + binding->arena_size;
}

static void fill_tables(tfc_frame *frame, const tfc_binding *binding) {
    const table_offsets at = offsets_for(binding);
    frame->headers = (tfc_tensor *)(frame->memory + at.headers);
    frame->late_ops = memset(frame->memory + at.late_ops, 0, at.slots - at.late_ops);
    frame->slots = (tfc_tensor **)(frame->memory + at.slots);
    frame->inputs = (const tfc_tensor **)(frame->memory + at.inputs);
    frame->flags = (bool *)(frame->memory + at.flags);
    char *arena = frame->memory + at.end;
    arena += -(uintptr_t)arena & (TFC_ALIGNMENT - 1);
    for (size_t slot = 0; slot < binding->program->slots.count; slot++) {
        const tfc_place *place = &binding->places[slot];
        const tfc_fact *fact = &binding->facts[slot];
        const bool is_feed = slot < (size_t)binding->program->request.feed_count;
        if (is_feed || place->home == TFC_IN_ARENA) {
            frame->headers[slot] =
                tfc_borrowed_tensor(fact->dtype, fact->shape, is_feed ? NULL : arena + place->offset);
            frame->slots[slot] = &frame->headers[slot];
        } else {
            frame->slots[slot] = place->home == TFC_OUTSIDE ? (tfc_tensor *)place->constant : NULL;
        }
    }
}

/* The scratch memory goes to the recycler, where it lasts only if the coming runs use it again. */
static void trim_spare_memory(tfc_frame *frame) {
    tfc_recycler *outer = tfc_recycler_install(&frame->recycler);
    tfc_region_free(&frame->scope.scratch);
    tfc_recycler_install(outer);
    tfc_recycler_trim(&frame->recycler);
}

TF_Code tfc_frame_load(tfc_frame *frame, tfc_binding *binding, TF_Status *status) {
    if (frame->binding == binding)
        return TF_OK;
    unload(frame);
    trim_spare_memory(frame);
    const size_t needed = bytes_for(binding);
    if (needed > frame->capacity) {
        /* Pages that no run touches cost nothing, so there is room to grow, unless a budget would count it. */
        const size_t capacity = tfc_is_in_budget() ? needed : TFC_MAX(needed, frame->capacity + frame->capacity / 4);
        free_memory(frame);
        tfc_recycler *outer = tfc_recycler_install(NULL); /* It may be that of a run that this one is a part of. */
        frame->memory = tfc_malloc(capacity);
        tfc_recycler_install(outer);
        if (!frame->memory)
            return tfc_fail(status, TF_RESOURCE_EXHAUSTED,
                            "out of memory for the %zu bytes of a run's intermediate values", binding->arena_size);
        frame->capacity = capacity;
    }
    fill_tables(frame, binding);
    frame->binding = tfc_binding_retain(binding);
    frame->recent_need = TFC_MAX(frame->recent_need, needed);
    return TF_OK;
}

void tfc_frame_review(tfc_frame *frame) {
    if (++frame->recent_runs < RUNS_PER_REVIEW)
        return;
    trim_spare_memory(frame);
    if (frame->capacity / 2 >= frame->recent_need && frame->capacity / 2 >= LEAST_SAVING)
        free_memory(frame);
    frame->recent_runs = 0;
    frame->recent_need = frame->binding ? bytes_for(frame->binding) : 0;
}
