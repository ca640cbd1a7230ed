/* The strided copy against a loop over single elements, on random permutations, steps and sizes. */
#include "compute/strided.h"

#include "kernels/harness.h"

enum { MOST_AXES = 4, TRIALS = 1500 };

static int64_t below(uint32_t *seed, int64_t limit) {
    return (int64_t)((test_random(seed) + 1) / 2 * (float)limit) % limit;
}

/* Gives the axes a dense destination, and a source that is in another order, and at times spaced, reversed or
 * repeated. Sets the source's size and the element where it starts. */
static void draw_axes(uint32_t *seed, int rank, tfc_axis *axes, int64_t *count, int64_t *source_count, int64_t *start) {
    static const int64_t longest[MOST_AXES + 1] = {0, 90000, 500, 50, 12};
    int order[MOST_AXES] = {0};
    *count = *source_count = 1;
    *start = 0;
    for (int i = rank - 1; i >= 0; i--) {
        axes[i] = (tfc_axis){1 + below(seed, below(seed, 3) ? longest[rank] : 4), *count};
        *count *= axes[i].size;
    }
    for (int i = 0; i < rank; i++) {
        const int64_t place = below(seed, i + 1);
        order[i] = order[place];
        order[place] = i;
    }
    for (int i = 0; i < rank; i++) {
        static const int64_t steps[] = {1, 1, 1, 1, 1, 2, -1, 0};
        tfc_axis *axis = &axes[order[i]];
        axis->from = *source_count * steps[below(seed, TFC_COUNT_OF(steps))];
        const int64_t span = axis->from * (axis->size - 1);
        *start -= TFC_MIN(span, 0);
        *source_count += span < 0 ? -span : span;
    }
}

static void check_copy(const tfc_call *k, TF_DataType dtype, uint32_t *seed) {
    const int rank = (int)below(seed, MOST_AXES + 1);
    const int64_t width = (int64_t)tfc_dtype_size(dtype);
    tfc_axis axes[MOST_AXES], rewritten[MOST_AXES];
    int64_t count, source_count, start;
    draw_axes(seed, rank, axes, &count, &source_count, &start);
    char *to = guarded_new((size_t)(count * width)), *from = guarded_new((size_t)(source_count * width));
    for (int64_t i = 0; i < source_count * width; i++)
        from[i] = (char)(1 + i % 251);
    tfc_copy(rewritten, axes, (size_t)rank * sizeof *axes);
    assert_int_equal(tfc_copy_strided(k, dtype, to, from + start * width, rank, rewritten), TF_OK);
    for (int64_t i = 0; i < count; i++) {
        int64_t source = start;
        for (int axis = 0; axis < rank; axis++)
            source += i / axes[axis].to % axes[axis].size * axes[axis].from;
        if (memcmp(to + i * width, from + source * width, (size_t)width) != 0)
            fail_msg("element %d of %d differs, in %s", (int)i, (int)count, tfc_dtype_name(dtype));
    }
    guarded_free(to, (size_t)(count * width));
    guarded_free(from, (size_t)(source_count * width));
}

static void random_copies(void **state) {
    (void)state;
    static const TF_DataType dtypes[] = {TF_UINT8, TF_HALF, TF_FLOAT, TF_DOUBLE, TF_COMPLEX128};
    const tfc_call k = {.isa = tfc_isa_select(), .pool = tfc_pool_new(3)};
    uint32_t seed = 1;
    assert_non_null(k.pool);
    for (size_t i = 0; i < TRIALS; i++)
        check_copy(&k, dtypes[i % TFC_COUNT_OF(dtypes)], &seed);
    tfc_pool_free(k.pool);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(random_copies)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
