/* XlaRngBitGenerator: the bits of a counter-based generator, laid out as XLA does it. */
#include "compute/random/philox.h"
#include "op/op.h"

enum { ALGORITHM, STATE, SHAPE };
enum { PHILOX = 1, THREE_FRY = 2, ANY_ALGORITHM = 3 };
enum { KEY, COUNTER, COUNTER_HIGH };

static TF_Code rng_shape(tfc_infer *c) {
    tfc_shape state, shape;
    TFC_TRY(tfc_require_rank(c, ALGORITHM, 0));
    TFC_TRY(tfc_input_with_rank(c, STATE, 1, &state));
    if (state.dims[0] >= 0 && state.dims[0] <= COUNTER)
        return tfc_invalid(c, "the state needs a key and a counter");
    TFC_TRY(tfc_set_output_shape(c, 0, state));
    TFC_TRY(tfc_input_as_shape(c, SHAPE, &shape));
    return tfc_set_output_shape(c, 1, shape);
}

/* Stores the low end of `bits`. */
static void store(tfc_tensor *out, size_t index, uint64_t bits) {
    const size_t size = tfc_dtype_size(out->dtype);
    if (size == sizeof(uint64_t))
        ((uint64_t *)out->data)[index] = bits;
    else if (size == sizeof(uint32_t))
        ((uint32_t *)out->data)[index] = (uint32_t)bits;
    else
        ((uint8_t *)out->data)[index] = (uint8_t)bits;
}

/* A state of two words uses its key as the high half of the counter too. */
static void fill_by_philox(uint64_t *state, size_t state_size, tfc_tensor *out) {
    const bool has_high_half = state_size > COUNTER_HIGH, is_wide = tfc_dtype_size(out->dtype) == sizeof(uint64_t);
    tfc_words words = {.philox = {{state[COUNTER], state[has_high_half ? COUNTER_HIGH : KEY]}, state[KEY]}};
    for (size_t i = 0; i < out->count; i++) {
        const uint64_t low = tfc_next_word(&words);
        store(out, i, is_wide ? low | (uint64_t)tfc_next_word(&words) << 32 : low);
    }
    state[COUNTER] = words.philox.counter[0];
    if (has_high_half)
        state[COUNTER_HIGH] = words.philox.counter[1];
}

/* Threefry 2x32 with 20 rounds. Each pair of words is one number, with the first as its low half. */
static uint64_t three_fry(uint64_t key, uint64_t counter) {
    static const unsigned char rotations[] = {13, 15, 26, 6, 17, 29, 16, 24};
    const uint32_t keys[] = {(uint32_t)key, (uint32_t)(key >> 32), (uint32_t)(key ^ key >> 32) ^ 0x1BD11BDA};
    uint32_t x = (uint32_t)counter + keys[0], y = (uint32_t)(counter >> 32) + keys[1];
    for (uint32_t round = 1; round <= 20; round++) {
        const unsigned rotation = rotations[(round - 1) % TFC_COUNT_OF(rotations)];
        x += y;
        y = (y << rotation | y >> (32 - rotation)) ^ x;
        if (round % 4 == 0) {
            x += keys[round / 4 % 3];
            y += keys[(round / 4 + 1) % 3] + round / 4;
        }
    }
    return x | (uint64_t)y << 32;
}

/* The first axis of even length, or else the longest. */
static int paired_axis(tfc_shape shape) {
    int longest = 0;
    for (int axis = 0; axis < shape.rank; axis++) {
        if (shape.dims[axis] % 2 == 0)
            return axis;
        longest = shape.dims[axis] > shape.dims[longest] ? axis : longest;
    }
    return longest;
}

/* For narrow elements, the two halves of each number go to neighbours along one axis. */
static void fill_by_three_fry(uint64_t *state, tfc_tensor *out) {
    if (tfc_dtype_size(out->dtype) == sizeof(uint64_t) || out->count <= 1) {
        for (size_t i = 0; i < out->count; i++)
            store(out, i, three_fry(state[KEY], state[COUNTER]++));
        return;
    }
    const int axis = paired_axis(out->shape);
    const size_t length = (size_t)out->shape.dims[axis];
    const size_t inner = (size_t)tfc_shape_count(tfc_shape_slice(out->shape, axis + 1, out->shape.rank));
    for (size_t first = 0; first < out->count; first += length * inner) {
        for (size_t row = 0; row < length; row += 2) {
            for (size_t i = first + row * inner, end = i + inner; i < end; i++) {
                const uint64_t bits = three_fry(state[KEY], state[COUNTER]++);
                store(out, i, bits);
                if (row + 1 < length)
                    store(out, i + inner, bits >> 32);
            }
        }
    }
}

static TF_Code rng_run(const tfc_call *k) {
    const int64_t algorithm = tfc_tensor_int(k->in[ALGORITHM], 0);
    if (algorithm < PHILOX || algorithm > ANY_ALGORITHM)
        return tfc_invalid(k, "there is no algorithm %lld", (long long)algorithm);
    tfc_tensor *state = k->out[0];
    tfc_copy(state->data, k->in[STATE]->data, tfc_tensor_bytes(state));
    if (algorithm == THREE_FRY)
        fill_by_three_fry(state->data, k->out[1]);
    else
        fill_by_philox(state->data, state->count, k->out[1]);
    return TF_OK;
}

const tfc_op tfc_op_XlaRngBitGenerator = {.flags = TFC_OP_PURE, .shape = rng_shape, .run = rng_run};
