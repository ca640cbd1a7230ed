/* Snapping to a grid, on every set of kernels that runs here. */
#include <math.h>

#include "kernels/grid/grid.h"
#include "kernels/harness.h"

enum { LEVELS = 255, NEIGHBOURS = 7, COUNT = LEVELS * NEIGHBOURS };

static void expect_ties(const tfc_grid_kernels *kernels, float top) {
    const tfc_grid grid = {0, top / LEVELS * LEVELS, top / LEVELS, LEVELS / top, 0, TFC_GRID_DIVIDES};
    float x[COUNT], y[COUNT];
    for (int level = 0; level < LEVELS; level++) {
        float *around = x + level * NEIGHBOURS;
        around[NEIGHBOURS / 2] = ((float)level + 0.5F) * grid.step;
        for (int i = NEIGHBOURS / 2; i > 0; i--) {
            around[i - 1] = nextafterf(around[i], 0);
            around[NEIGHBOURS - i] = nextafterf(around[NEIGHBOURS - i - 1], INFINITY);
        }
    }
    kernels->snap(COUNT, x, &grid, y);
    for (size_t i = 0; i < COUNT; i++)
        if (y[i] != floorf(x[i] / grid.step + 0.5F) * grid.step)
            fail_msg("with a step of %a, %a went to %a", grid.step, x[i], y[i]);
}

static void ties_fall_as_a_division_has_them(void **state) {
    (void)state;
    const tfc_isa *isa;
    for (size_t i = 0; (isa = test_isa(i)) && tfc_isa_find(isa->name) == isa; i++) {
        uint32_t seed = 1;
        for (int exponent = -110; exponent <= 120; exponent++)
            expect_ties(tfc_grid_kernels_for(isa), ldexpf(3 + test_random(&seed), exponent));
        expect_ties(tfc_grid_kernels_for(isa), 6);
        expect_ties(tfc_grid_kernels_for(isa), nextafterf(LEVELS, 0));
    }
}

/* A shortcut takes the numbers that are far from ties, and gives up where there are many. So each is tried alone. */
static void expect_alone(const tfc_grid_kernels *kernels, const tfc_grid *grid, float x, size_t place) {
    float row[64] = {0};
    row[place % 64] = x;
    kernels->snap(64, row, grid, row);
    const float got = row[place % 64], want = floorf(fminf(fmaxf(x, 0), grid->max) / grid->step + 0.5F) * grid->step;
    if (isnan(x) ? !isnan(got) : got != want || signbit(got))
        fail_msg("with a step of %a, %a went to %a", grid->step, x, got);
}

static void numbers_near_ties_fall_likewise(void **state) {
    (void)state;
    static const float extremes[] = {NAN, -NAN, INFINITY, -INFINITY, -0.0F, 1e-42F, -3, 3e38F};
    const tfc_isa *isa;
    for (size_t i = 0; (isa = test_isa(i)) && tfc_isa_find(isa->name) == isa; i++) {
        uint32_t seed = 1;
        for (int exponent = -32; exponent <= 32; exponent += 2) {
            const int levels = exponent % 8 == 0 ? LEVELS + 1 : LEVELS;
            const float step = ldexpf(3 + test_random(&seed), exponent);
            const tfc_grid grid = {0, step * (float)levels, step, 1 / step, 0, TFC_GRID_DIVIDES};
            for (int level = 0; level < levels; level++)
                for (int away = -20; away <= 20; away++)
                    expect_alone(tfc_grid_kernels_for(isa), &grid, (float)((level + 0.5 + away * 0x1p-17) * step),
                                 (size_t)level);
            for (size_t j = 0; j < sizeof extremes / sizeof *extremes; j++)
                expect_alone(tfc_grid_kernels_for(isa), &grid, extremes[j], j);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ties_fall_as_a_division_has_them),
        cmocka_unit_test(numbers_near_ties_fall_likewise),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
