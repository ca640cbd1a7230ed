/* The layout of the arena. */
#include "plan/memory/arena.h"

#include "base/memory/alloc.h"
#include "support/expect.h"

static size_t place(size_t count, tfc_arena_block *blocks) {
    TF_Status status = {0};
    size_t total;
    assert_int_equal(tfc_place_blocks(count, blocks, &total, &status), TF_OK);
    return total;
}

static void check_random_blocks(int longest_life) {
    enum { COUNT = 2000 };
    static tfc_arena_block blocks[COUNT];
    uint32_t seed = 1;
    for (int i = 0; i < COUNT; i++) {
        seed = seed * 1664525U + 1013904223U;
        blocks[i] = (tfc_arena_block){seed >> 20, i / 2, i / 2 + (int)((seed >> 8) % (uint32_t)longest_life)};
    }
    const size_t total = place(COUNT, blocks);
    for (const tfc_arena_block *block = blocks; block < blocks + COUNT; block++) {
        assert_int_equal(block->offset % TFC_ALIGNMENT, 0);
        assert_true(block->offset + block->size <= total);
        for (const tfc_arena_block *other = block + 1; other < blocks + COUNT; other++)
            if (other->first_step <= block->last_step && other->size > 0 && block->size > 0)
                assert_true(other->offset + other->size <= block->offset ||
                            block->offset + block->size <= other->offset);
    }
}

static void live_blocks_never_overlap(void **state) {
    (void)state;
    check_random_blocks(8);
    check_random_blocks(1000); /* So many are alive at once that the long-lived ones are not shared. */
}

static void a_chain_needs_room_for_two(void **state) {
    (void)state;
    tfc_arena_block blocks[10];
    for (int step = 0; step < 10; step++)
        blocks[step] = (tfc_arena_block){640, step, step + 1};
    assert_int_equal(place(10, blocks), 2 * 640);
}

static void a_small_block_does_not_split_the_room_of_large_ones(void **state) {
    (void)state;
    tfc_arena_block blocks[] = {{1024, 0, 1}, {64, 1, 2}, {2048, 2, 3}};
    assert_int_equal(place(3, blocks), 2048 + 64);
}

static void too_much_is_refused(void **state) {
    (void)state;
    TF_Status status = {0};
    size_t total;
    assert_int_equal(tfc_place_blocks(1, &(tfc_arena_block){SIZE_MAX}, &total, &status), TF_RESOURCE_EXHAUSTED);
    tfc_arena_block blocks[] = {{PTRDIFF_MAX / 3, 0, 1}, {PTRDIFF_MAX / 3, 1, 2}};
    assert_int_equal(tfc_place_blocks(2, blocks, &total, &status), TF_RESOURCE_EXHAUSTED);
    tfc_status_clear(&status);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(live_blocks_never_overlap),
        cmocka_unit_test(a_chain_needs_room_for_two),
        cmocka_unit_test(a_small_block_does_not_split_the_room_of_large_ones),
        cmocka_unit_test(too_much_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
