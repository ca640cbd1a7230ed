/* Counts down the steps that may need each weight's exact values. */
#include "run/weight_readers.h"

#include "tensor/weight.h"

/* Slots whose weights hold the same numbers share one. */
typedef struct tfc_reader_count {
    const tfc_tensor *holder;
    size_t count;
} tfc_reader_count;

static TF_Code share_count(tfc_binding *binding, int slot, tfc_map *by_holder, TF_Status *status) {
    const tfc_reader_count none = {tfc_weight_holder(binding->facts[slot].weight)};
    tfc_reader_count **readers = &binding->unpacked_readers[slot];
    if ((*readers = tfc_map_get(by_holder, (tfc_bytes){(const char *)&none.holder, sizeof(void *)})))
        return TF_OK;
    *readers = tfc_region_copy(&binding->region, &none, sizeof none);
    if (!*readers || !tfc_map_put(by_holder, (tfc_bytes){(const char *)&(*readers)->holder, sizeof(void *)}, *readers))
        return tfc_out_of_memory(status);
    return TF_OK;
}

static void count_slots(const tfc_binding *binding, tfc_numbers slots) {
    for (int i = 0; i < slots.count; i++)
        if (binding->unpacked_readers[slots.items[i]])
            binding->unpacked_readers[slots.items[i]]->count++;
}

static void count_routine(const tfc_binding *binding, const tfc_routine *routine) {
    for (int i = 0; i < routine->step_count; i++) {
        count_slots(binding, routine->steps[i].sources);
        if (routine->steps[i].body)
            count_routine(binding, routine->steps[i].body);
    }
    count_slots(binding, routine->results);
}

TF_Code tfc_count_weight_readers(tfc_binding *binding, TF_Status *status) {
    const tfc_program *program = binding->program;
    if (!(binding->unpacked_readers = tfc_region_new(&binding->region, tfc_reader_count *, program->slots.count)))
        return tfc_out_of_memory(status);
    tfc_map by_holder = {0};
    TF_Code code = TF_OK;
    for (size_t i = 0; code == TF_OK && i < program->constants.count; i++) {
        const int slot = program->constants.items[i].slot;
        if (binding->facts[slot].weight && !binding->facts[slot].is_constant)
            code = share_count(binding, slot, &by_holder, status);
    }
    tfc_map_free(&by_holder);
    count_routine(binding, &program->main);
    return code;
}

/* The readers of an input, if it is a weight that the step has packed. */
static tfc_reader_count *packed_input(const tfc_binding *binding, const tfc_step *step, const tfc_bound_op *op,
                                      int input) {
    return op->is_packed && op->is_packed[input] ? binding->unpacked_readers[step->sources.items[input]] : NULL;
}

void tfc_note_packed_weights(tfc_binding *binding, const tfc_step *step, const tfc_bound_op *op) {
    for (int i = 0; i < step->sources.count; i++) {
        tfc_reader_count *readers = packed_input(binding, step, op, i);
        if (readers && --readers->count == 0)
            tfc_weight_release_exact(readers->holder);
    }
}

void tfc_release_last_read_weights(const tfc_binding *binding, const tfc_step *step, const tfc_bound_op *op) {
    for (int i = 0; i < step->sources.count; i++) {
        const tfc_reader_count *readers = packed_input(binding, step, op, i);
        if (readers && readers->count == 1)
            tfc_weight_release_exact(readers->holder);
    }
}
