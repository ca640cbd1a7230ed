/* The transposition kernel at every tail, with dense, spaced and reversed rows. */
#include "kernels/harness.h"

enum { LONGEST_SIDE = 35 };

static void check(const tfc_isa *isa, ptrdiff_t rows, ptrdiff_t columns, ptrdiff_t gap, ptrdiff_t direction) {
    const ptrdiff_t to_stride = columns + gap, from_stride = rows + gap;
    const size_t to_count = (size_t)(rows * to_stride - gap), from_count = (size_t)(columns * from_stride - gap);
    uint32_t *to = guarded_new(to_count * sizeof *to), *from = guarded_new(from_count * sizeof *from);
    for (size_t i = 0; i < from_count; i++)
        from[i] = 0x7f800001U + (uint32_t)i; /* Signalling NaNs, which must pass unchanged. */
    const uint32_t *first = direction > 0 ? from : from + (columns - 1) * from_stride;
    isa->transpose((size_t)rows, (size_t)columns, to, to_stride, first, direction * from_stride);
    for (ptrdiff_t i = 0; i < (ptrdiff_t)to_count; i++) {
        const ptrdiff_t row = i / to_stride, column = i % to_stride;
        assert_int_equal(to[i], column < columns ? first[column * direction * from_stride + row] : 0);
    }
    guarded_free(to, to_count * sizeof *to);
    guarded_free(from, from_count * sizeof *from);
}

static void every_tail(void **state) {
    (void)state;
    for (size_t i = 0; test_isa(i); i++) {
        for (ptrdiff_t rows = 1; rows <= LONGEST_SIDE; rows++) {
            for (ptrdiff_t columns = 1; columns <= LONGEST_SIDE; columns++) {
                check(test_isa(i), rows, columns, 0, 1);
                check(test_isa(i), rows, columns, 3, (rows + columns) % 2 ? 1 : -1);
            }
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_tail)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
