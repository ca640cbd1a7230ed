/* Divides an epilogue between the kernel that makes the sums and the element-wise loops, and runs the latter. */
#include "compute/product/epilogue.h"

#include "compute/arithmetic.h"

enum {
    LEAST_LATE_PERIOD = 256, /* A shorter operand is repeated, so that a loop has enough to do. */
    BLOCK_BYTES = 16384,     /* This many go through all the late steps together. */
};

const tfc_epilogue tfc_no_epilogue = {.channels = 1, .early.clamp = {-INFINITY, INFINITY}};

_Static_assert(TFC_F32_MAX - TFC_F32_ADD == TFC_MAXIMUM - TFC_ADD, "both list the arithmetic in one order");

tfc_loop tfc_double_step(const tfc_isa *isa, tfc_float_op op) {
    if (!TFC_TYPE_KERNELS || !isa->double_loops)
        return NULL;
    return tfc_step_has_operand(op) ? tfc_arithmetic_loop(isa, (tfc_arithmetic)(op - TFC_F32_ADD), TF_DOUBLE)
                                    : isa->double_loops[op];
}

static size_t element_size(const tfc_epilogue *e) {
    return TFC_TYPE_KERNELS && e->is_double ? sizeof(double) : sizeof(float);
}

tfc_epilogue_spec tfc_read_epilogue(const tfc_infer *c, int first_input) {
    if (!c->node->op->signature)
        return (tfc_epilogue_spec){0};
    const tfc_attr_value steps = tfc_attr_list(c->attrs, "steps", TF_ATTR_INT);
    const int end_input = first_input + (int)tfc_attr_int(c->attrs, "N");
    return (tfc_epilogue_spec){
        .count = steps.count,
        .first_input = first_input,
        .end_input = end_input,
        .grid_input = TFC_TYPE_KERNELS && tfc_attr_bool(c->attrs, "has_input_grid") ? end_input - 1 : 0,
        .steps = steps.ints,
        .reversed = tfc_attr_list(c->attrs, "reversed", TF_ATTR_INT).ints,
        .parameters = tfc_attr_list(c->attrs, "parameters", TF_ATTR_FLOAT).floats,
    };
}

static bool is_snap(int64_t step) {
    return TFC_TYPE_KERNELS && step == TFC_SNAP_STEP;
}

TF_Code tfc_check_epilogue(tfc_infer *c, int first_input, tfc_shape result) {
    const tfc_epilogue_spec spec = tfc_read_epilogue(c, first_input);
    const int64_t count = tfc_shape_count(result);
    for (int i = 0, input = first_input; count > 0 && i < spec.count; i++) {
        input += is_snap(spec.steps[i]);
        if (!tfc_step_has_operand((tfc_float_op)spec.steps[i]))
            continue;
        const tfc_shape operand = tfc_input_shape(c, input++);
        const int64_t period = tfc_shape_count(operand);
        if (period == 0 || (period > 0 && count % period != 0))
            return tfc_invalid(c, "an operand of shape %s does not broadcast to %s", TFC_SHAPE_TEXT(operand),
                               TFC_SHAPE_TEXT(result));
    }
    return TF_OK;
}

/* Gives the step an operand of `length` elements, which is a multiple of its period. */
static TF_Code lengthen(const tfc_call *k, tfc_late_step *step, size_t length, size_t size) {
    if (step->period == length)
        return TF_OK;
    char *values = tfc_scratch(k, length, size);
    if (!values)
        return TF_RESOURCE_EXHAUSTED;
    memcpy(values, step->operand, step->period * size);
    for (size_t done = step->period; done < length; done *= 2)
        memcpy(values + done * size, values, TFC_MIN(done, length - done) * size);
    step->operand = values;
    step->period = length;
    return TF_OK;
}

/* The places for early steps, in the order in which kernels take them. */
typedef enum place { BIAS, MEAN, SCALE, OFFSET, ADDEND, CLAMP, LATE } place;

/* False if the step is anything but bounds that are the same for all elements. */
static bool bounds_of(const tfc_late_step *step, bool is_double, tfc_clamp *out) {
    if (step->op == TFC_F32_RELU || step->op == TFC_F32_RELU6) {
        *out = (tfc_clamp){0, step->op == TFC_F32_RELU6 ? 6 : INFINITY};
        return true;
    }
    const float *bound = step->operand;
    if ((step->op != TFC_F32_MAX && step->op != TFC_F32_MIN) || is_double || step->period != 1 || isnan(*bound))
        return false;
    *out = step->op == TFC_F32_MAX ? (tfc_clamp){*bound, INFINITY} : (tfc_clamp){-INFINITY, *bound};
    return true;
}

/* The first place from `next` on that can take an arithmetic step, on a result of `count` elements. */
static place place_for(const tfc_late_step *step, place next, size_t count, tfc_early_room room) {
    if (!step->operand)
        return LATE;
    if (step->period == room.channels || room.channels % step->period == 0) {
        if (step->op == TFC_F32_ADD && (next == BIAS || next == OFFSET))
            return next;
        if (step->op == TFC_F32_SUB && !step->is_reversed && next <= MEAN)
            return MEAN;
        if (step->op == TFC_F32_MUL && next <= SCALE)
            return SCALE;
    }
    return step->op == TFC_F32_ADD && step->period == count && room.takes_addend && next <= ADDEND ? ADDEND : LATE;
}

static float bounded(float x, tfc_clamp bounds) {
    return TFC_MIN(TFC_MAX(x, bounds.low), bounds.high);
}

/* Makes the step an early one if it can, and moves *next on. That becomes LATE if it cannot. */
static TF_Code place_early(const tfc_call *k, tfc_late_step *step, size_t count, tfc_early_room room, place *next,
                           tfc_epilogue *e) {
    tfc_clamp bounds;
    if (bounds_of(step, e->is_double, &bounds)) {
        e->early.clamp = (tfc_clamp){bounded(e->early.clamp.low, bounds), bounded(e->early.clamp.high, bounds)};
        *next = CLAMP;
        return TF_OK;
    }
    place found = place_for(step, *next, count, room);
    if (e->is_double && found != BIAS)
        found = LATE;
    *next = found == LATE ? LATE : found + 1;
    if (found < ADDEND)
        TFC_TRY(lengthen(k, step, room.channels * room.copies, element_size(e)));
    const float **operands[] = {&e->early.bias, &e->early.mean, &e->early.scale, &e->early.offset, &e->addend};
    if (found != LATE)
        *operands[found] = step->operand;
    return TF_OK;
}

/* Whether snapping to the grid would do all that the clamp does. */
static bool is_within(const float *grid_floats, tfc_clamp clamp) {
    tfc_grid grid;
    memcpy(&grid, grid_floats, sizeof grid);
    return !signbit(grid.min) && grid.min >= clamp.low && grid.max <= clamp.high;
}

TF_Code tfc_bind_epilogue(const tfc_call *k, const tfc_epilogue_spec *spec, size_t count, tfc_early_room room,
                          tfc_epilogue *out) {
    *out = tfc_no_epilogue;
    out->is_double = TFC_TYPE_KERNELS && k->out[0]->dtype == TF_DOUBLE;
    out->channels = TFC_MAX(room.channels * room.copies, 1);
    tfc_late_step *late = NULL;
    place next = room.channels > 0 ? BIAS : LATE;
    for (int i = 0, input = spec->first_input; i < spec->count; i++) {
        tfc_late_step step = {(tfc_float_op)spec->steps[i], spec->parameters[i], spec->reversed[i] != 0};
        if (tfc_step_has_operand(step.op)) {
            step.operand = k->in[input]->data;
            step.period = k->in[input++]->count;
        } else if (is_snap(step.op)) {
            step.operand = k->in[input++]->data;
            step.snaps = tfc_grid_kernels_for(k->isa);
            if (next == CLAMP && is_within(step.operand, out->early.clamp))
                out->early.clamp = TFC_NO_CLAMP;
            next = LATE;
        }
        if (next != LATE)
            TFC_TRY(place_early(k, &step, count, room, &next, out));
        if (next != LATE)
            continue;
        if (!late && !(out->late = late = tfc_scratch(k, (size_t)(spec->count - i), sizeof *late)))
            return TF_RESOURCE_EXHAUSTED;
        if (step.period > 0)
            TFC_TRY(
                lengthen(k, &step, TFC_MIN(count, tfc_round_up(LEAST_LATE_PERIOD, step.period)), element_size(out)));
        late[out->late_count++] = step;
    }
    return TF_OK;
}

static void take_step(const tfc_isa *isa, const tfc_late_step *step, size_t size, void *y, size_t position,
                      size_t count) {
    if (is_snap(step->op)) {
        tfc_grid grid;
        memcpy(&grid, step->operand, sizeof grid);
        step->snaps->snap(count, y, &grid, y);
        return;
    }
    const tfc_loop loop = size == sizeof(double) ? tfc_double_step(isa, step->op) : isa->elementwise->loops[step->op];
    if (!step->operand) {
        loop(count, (const void *[]){y, &step->parameter}, y);
        return;
    }
    for (size_t phase = position % step->period; count > 0; phase = 0) {
        const size_t length = TFC_MIN(count, step->period - phase);
        const void *operand = (const char *)step->operand + phase * size;
        const void *const in[] = {step->is_reversed ? operand : y, step->is_reversed ? y : operand};
        loop(length, in, y);
        y = (char *)y + length * size;
        count -= length;
    }
}

/* Some consecutive late steps that one kernel can take. */
typedef struct rounded_run {
    int count; /* 0 if there are none. */
    size_t period;
    tfc_rounded_steps steps;
} rounded_run;

static bool is_rounding(tfc_float_op op) {
    return op == TFC_F32_ROUND_TO_HALF || op == TFC_F32_ROUND_TO_BFLOAT16;
}

/* Moves past the next step if it is that op, and the run can take its operand. */
static const float *take_operand(const tfc_late_step **next, const tfc_late_step *end, tfc_float_op op,
                                 rounded_run *run) {
    if (*next == end || (*next)->op != op || (run->period > 0 && run->period != (*next)->period))
        return NULL;
    run->period = (*next)->period;
    return (*next)++->operand;
}

static rounded_run find_rounded_run(const tfc_late_step *first, const tfc_late_step *end) {
    rounded_run run = {.steps = {.rounds_first = is_rounding(first->op), .clamp = TFC_NO_CLAMP}};
    const tfc_late_step *next = first + run.steps.rounds_first;
    run.steps.scale = take_operand(&next, end, TFC_F32_MUL, &run);
    run.steps.offset = take_operand(&next, end, TFC_F32_ADD, &run);
    if (run.period == 0 || next == end || !is_rounding(next->op) || (run.steps.rounds_first && next->op != first->op))
        return (rounded_run){0};
    run.steps.rounding = next++->op;
    if (next != end && !next->operand && bounds_of(next, false, &run.steps.clamp))
        next++;
    run.count = (int)(next - first);
    return run;
}

static void take_rounded_run(const tfc_isa *isa, const rounded_run *run, float *y, size_t position, size_t count) {
    tfc_rounded_steps steps = run->steps;
    for (size_t phase = position % run->period, length; count > 0; phase = 0, y += length, count -= length) {
        length = TFC_MIN(count, run->period - phase);
        steps.scale = run->steps.scale ? run->steps.scale + phase : NULL;
        steps.offset = run->steps.offset ? run->steps.offset + phase : NULL;
        isa->take_rounded_steps(length, &steps, y);
    }
}

static void take_steps_on_block(const tfc_isa *isa, const tfc_epilogue *e, void *y, size_t position, size_t count) {
    const tfc_late_step *end = e->late + e->late_count;
    for (const tfc_late_step *step = e->late; step != end;) {
        const rounded_run run =
            TFC_TYPE_KERNELS && isa->take_rounded_steps ? find_rounded_run(step, end) : (rounded_run){0};
        if (run.count > 0)
            take_rounded_run(isa, &run, y, position, count);
        else
            take_step(isa, step, element_size(e), y, position, count);
        step += TFC_MAX(run.count, 1);
    }
}

void tfc_take_late_steps(const tfc_isa *isa, const tfc_epilogue *e, void *y, size_t position, size_t count) {
    const size_t size = element_size(e), block = BLOCK_BYTES / size;
    for (size_t done = 0; e->late_count > 0 && done < count; done += block)
        take_steps_on_block(isa, e, (char *)y + done * size, position + done, TFC_MIN(block, count - done));
}

TF_Code tfc_apply_epilogue(const tfc_call *k, const tfc_epilogue_spec *spec, void *result, size_t count) {
    if (spec->count == 0 || count == 0)
        return TF_OK;
    tfc_epilogue epilogue;
    TFC_TRY(tfc_bind_epilogue(k, spec, count, (tfc_early_room){0}, &epilogue));
    tfc_take_late_steps(k->isa, &epilogue, result, 0, count);
    return TF_OK;
}
