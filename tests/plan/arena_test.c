/* The layout of the arena. */
#include "plan/memory/arena.h"

#include "base/memory/alloc.h"
#include "support/expect.h"

static void live_blocks_never_overlap(void **state) {
    (void)state;
    enum { BLOCKS = 4 * TFC_MOST_HOLES };
    tfc_arena_layout arena = {0};
    tfc_hole blocks[BLOCKS] = {0};
    uint32_t seed = 1;
    for (int turn = 0; turn < 20000; turn++) {
        seed = seed * 1664525U + 1013904223U;
        tfc_hole *block = &blocks[(seed >> 8) % BLOCKS];
        if (block->size) {
            tfc_arena_give_back(&arena, block->offset, block->size);
            block->size = 0;
            continue;
        }
        block->size = 1 + (seed >> 20);
        assert_true(tfc_arena_take(&arena, block->size, &block->offset));
        assert_int_equal(block->offset % TFC_ALIGNMENT, 0);
        assert_true(block->offset + block->size <= arena.size);
        for (const tfc_hole *other = blocks; other < blocks + BLOCKS; other++)
            assert_true(other == block || other->size == 0 || other->offset + other->size <= block->offset ||
                        block->offset + block->size <= other->offset);
    }
}

static void a_chain_needs_room_for_two(void **state) {
    (void)state;
    tfc_arena_layout arena = {0};
    size_t input, output;
    assert_true(tfc_arena_take(&arena, 640, &input));
    for (int step = 0; step < 10; step++, input = output) {
        assert_true(tfc_arena_take(&arena, 640, &output));
        tfc_arena_give_back(&arena, input, 640);
    }
    assert_int_equal(arena.size, 2 * 640);
}

static void too_much_is_refused(void **state) {
    (void)state;
    tfc_arena_layout arena = {0};
    size_t offset;
    assert_false(tfc_arena_take(&arena, SIZE_MAX, &offset));
    assert_true(tfc_arena_take(&arena, PTRDIFF_MAX / 3, &offset));
    assert_false(tfc_arena_take(&arena, PTRDIFF_MAX / 3, &offset));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(live_blocks_never_overlap),
        cmocka_unit_test(a_chain_needs_room_for_two),
        cmocka_unit_test(too_much_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
