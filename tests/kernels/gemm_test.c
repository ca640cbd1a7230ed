/* The matrix kernels against plain loops, at every tile shape and tail. */
#include "kernels/floats.h"

typedef struct trial {
    size_t m, n, depth, taps;
    bool has_epilogue, is_transposed, is_in_place;
} trial;

enum { MOST_ROWS = 20, MOST_TAPS = 5 };

/* The taps of a row lie in reverse order, and with an epilogue so do the rows of C. */
static void check_product(const tfc_isa *isa, trial t) {
    const size_t depth = t.taps * t.depth;
    const floats a = random_floats(t.m * depth, 1), b = random_floats(depth * t.n, 2), c = random_floats(t.m * t.n, 3);
    const floats addend = random_floats(c.count, 4), scale = random_floats(t.n, 5), bias = random_floats(t.n, 6);
    const floats mean = random_floats(t.n, 8), offset = random_floats(t.n, 9), unpacked = random_floats(b.count, 10);
    const floats packed = random_floats(tfc_packed_size(isa->gemm, depth, t.n), 7);
    const tfc_matrix matrix = {b.data, depth, t.n, t.is_transposed ? 1 : t.n, t.is_transposed ? depth : 1};
    isa->gemm->pack(&matrix, packed.data, 0, depth);
    isa->gemm->unpack(&matrix, unpacked.data, packed.data, 0, depth);
    assert_memory_equal(unpacked.data, b.data, b.count * sizeof *b.data);
    const tfc_channel_steps steps = {bias.data, mean.data, scale.data, offset.data, {-1, 2}};
    size_t taps[MOST_TAPS], c_rows[MOST_ROWS];
    for (size_t i = 0; i < t.taps; i++)
        taps[i] = (t.taps - 1 - i) * t.depth;
    for (size_t i = 0; i < t.m; i++)
        c_rows[i] = (t.has_epilogue ? t.m - 1 - i : i) * t.n;
    isa->gemm->multiply(&(tfc_gemm){
        t.m,
        t.n,
        t.depth,
        t.taps,
        taps,
        .a = a.data,
        .a_stride = depth,
        .b = t.is_in_place ? b.data : packed.data,
        .b_stride = t.is_in_place ? t.n : 0,
        .c = c.data,
        .c_stride = t.n,
        .c_rows = t.has_epilogue ? c_rows : NULL,
        .steps = t.has_epilogue ? steps : TFC_NO_STEPS,
        .addend = t.has_epilogue ? addend.data : NULL,
    });
    for (size_t i = 0; i < t.m; i++) {
        for (size_t j = 0; j < t.n; j++) {
            double want = 0;
            for (size_t k = 0; k < depth; k++)
                want += (double)a.data[i * depth + taps[k / t.depth] + k % t.depth] *
                        b.data[k * matrix.row_stride + j * matrix.column_stride];
            if (t.has_epilogue)
                want = fmin(2, fmax(-1, (want + bias.data[j] - mean.data[j]) * scale.data[j] + offset.data[j] +
                                            addend.data[c_rows[i] + j]));
            if (!(fabs(c.data[c_rows[i] + j] - want) < 1e-4))
                fail_msg("%s: %zu x %zu x %zu differs at (%zu, %zu)", isa->name, t.m, t.n, depth, i, j);
        }
    }
    FREE_FLOATS(a, b, c, addend, scale, bias, mean, offset, packed, unpacked);
}

static void multiplies_every_tile_shape(void **state) {
    (void)state;
    const tfc_isa *isa;
    for (size_t i = 0; (isa = test_isa(i)); i++)
        for (size_t m = 1; m <= MOST_ROWS; m += m < 9 ? 1 : 5)
            for (size_t n = 1; n <= isa->gemm->panel_width + 1; n++)
                check_product(isa, (trial){m, n, (m + n) % 10, 1 + n % 2, (m + n / 2) % 2, n % 3 == 0});
}

static void multiplies_in_slices(void **state) {
    (void)state;
    const tfc_isa *isa;
    for (size_t i = 0; (isa = test_isa(i)); i++) {
        check_product(isa, (trial){7, 70, 2 * TFC_GEMM_SLICE + 3, 1, .has_epilogue = true});
        check_product(isa, (trial){7, 70, TFC_GEMM_SLICE + 1, 2, .is_transposed = true});
        check_product(isa, (trial){13, 19, TFC_GEMM_SLICE / 2 - 1, MOST_TAPS, .has_epilogue = true});
    }
}

static void multiplies_one_row_by_panels_abreast(void **state) {
    (void)state;
    const tfc_isa *isa;
    for (size_t i = 0; (isa = test_isa(i)); i++) {
        const size_t width = isa->gemm->panel_width;
        for (size_t panels = 2; panels <= 14; panels++) {
            const size_t n = panels * width + panels % 3, taps = 1 + panels % 2;
            check_product(isa, (trial){1, n, 33000 / (n * taps) + 1, taps, .has_epilogue = panels % 4 < 2});
        }
        check_product(isa, (trial){1, 7 * width, 2 * TFC_GEMM_SLICE + 5, 1, .has_epilogue = true});
    }
}

static void multiplies_narrow_panels(void **state) {
    (void)state;
    const tfc_isa *isa;
    for (size_t i = 0; (isa = test_isa(i)); i++) {
        for (size_t n = 1; n <= isa->gemm->narrow_columns; n++) {
            for (size_t depth = 20; depth <= 20 + isa->gemm->lanes; depth++)
                check_product(isa,
                              (trial){9 + depth % 4, n + depth % 3 / 2 * isa->gemm->panel_width, depth, 2, depth % 2});
            check_product(isa, (trial){10, n, 2 * TFC_GEMM_SLICE, 1, .has_epilogue = true});
            check_product(isa, (trial){10, n, TFC_GEMM_SLICE / 2 - 1, MOST_TAPS, .has_epilogue = true});
        }
    }
}

static void reads_unpacked_weights(void **state) {
    (void)state;
    const tfc_isa *isa;
    for (size_t i = 0; (isa = test_isa(i)); i++) {
        check_product(isa, (trial){1, 5 * isa->gemm->lanes, 7, 1, .is_in_place = true});
        check_product(isa, (trial){7, 144, 301, 1, .is_in_place = true});
        check_product(isa, (trial){1, 144, 301, 1, .is_in_place = true});
        check_product(isa, (trial){1, 272, 43, 3, .has_epilogue = true, .is_in_place = true});
    }
}

/* Against the same product with B where it lies, in which no zero is skipped. `weight` goes where A has only zeros. */
static void check_skipping(const tfc_isa *isa, trial t, float weight) {
    const size_t depth = t.taps * t.depth;
    const floats a = random_floats(t.m * depth, 1), b = random_floats(depth * t.n, 2),
                 steps = random_floats(4 * t.n, 3);
    const floats got = random_floats(t.m * t.n, 4), want = random_floats(got.count, 4);
    const floats addend = random_floats(got.count, 5), packed = random_floats(b.count, 6);
    for (size_t i = 0; i < a.count; i++)
        a.data[i] *= (float)(i * 7 % 11 < 2 && i % t.depth != 3 && i / depth != 2);
    a.data[depth - 1] = NAN;
    b.data[3 * t.n + 70] = weight;
    isa->gemm->pack(&(tfc_matrix){b.data, depth, t.n, t.n, 1}, packed.data, 0, depth);
    const size_t taps[] = {(t.taps - 1) * t.depth, 0};
    tfc_gemm g = {t.m, t.n, t.depth, t.taps, taps, .a = a.data, .a_stride = depth, .b = packed.data};
    g.c = got.data;
    g.c_stride = t.n;
    g.steps = TFC_NO_STEPS;
    if (t.has_epilogue) {
        g.steps =
            (tfc_channel_steps){steps.data, steps.data + t.n, steps.data + 2 * t.n, steps.data + 3 * t.n, {-1, 2}};
        g.addend = addend.data;
        g.accumulates = true;
    }
    isa->gemm->multiply(&g);
    g.b = b.data;
    g.b_stride = t.n;
    g.c = want.data;
    isa->gemm->multiply(&g);
    for (size_t i = 0; i < got.count; i++)
        if (got.data[i] != want.data[i] && !(isnan(got.data[i]) && isnan(want.data[i])))
            fail_msg("%s: %zu x %zu x %zu differs at %zu", isa->name, t.m, t.n, depth, i);
    assert_true(isnan(got.data[t.n + 70]) == !isfinite(weight));
    FREE_FLOATS(a, b, steps, got, want, addend, packed);
}

static void skips_zeros_without_changing_a_result(void **state) {
    (void)state;
    const tfc_isa *isa;
    for (size_t i = 0; (isa = test_isa(i)); i++) {
        check_skipping(isa, (trial){12, 128, 256, 1}, 1);
        check_skipping(isa, (trial){67, 272, 33, 2, .has_epilogue = true}, INFINITY);
        check_skipping(isa, (trial){19, 144, 101, 2, .has_epilogue = true}, 1);
        check_skipping(isa, (trial){130, 128, 65, 1}, NAN);
    }
}

static void check_rows(const tfc_isa *isa, size_t rows, size_t columns) {
    const floats a = random_floats(rows * columns, 1), x = random_floats(columns, 2);
    const floats dense = random_floats(a.count, 3), y = random_floats(rows, 4);
    isa->gemm->gather(&(tfc_matrix){a.data, rows, columns, 1, rows}, dense.data);
    isa->gemm->dot_rows(&(tfc_matrix){dense.data, rows, columns, columns, 1}, x.data, y.data, 1);
    for (size_t i = 0; i < rows; i++) {
        double want = 0;
        for (size_t j = 0; j < columns; j++) {
            assert_true(dense.data[i * columns + j] == a.data[j * rows + i]);
            want += (double)a.data[j * rows + i] * x.data[j];
        }
        assert_true(fabs(y.data[i] - want) < 1e-5);
    }
    FREE_FLOATS(a, x, dense, y);
}

static void gathers_and_dots_rows(void **state) {
    (void)state;
    const tfc_isa *isa;
    for (size_t i = 0; (isa = test_isa(i)); i++)
        for (size_t columns = 1; columns <= 4 * isa->gemm->lanes + 1; columns++)
            check_rows(isa, 1 + columns * 7 % 19, columns);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(multiplies_every_tile_shape),
        cmocka_unit_test(multiplies_in_slices),
        cmocka_unit_test(multiplies_one_row_by_panels_abreast),
        cmocka_unit_test(multiplies_narrow_panels),
        cmocka_unit_test(reads_unpacked_weights),
        cmocka_unit_test(gathers_and_dots_rows),
        cmocka_unit_test(skips_zeros_without_changing_a_result),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
