/* Pooling, depthwise and Winograd kernels against plain loops, at every channel tail and edge. */
#include <stdlib.h>
#include <string.h>

#include "kernels/floats.h"

static const tfc_clamp bounds = {-1, 1.5F};

static void expect_close(const tfc_isa *isa, float got, double want) {
    if (!(fabs(got - want) < 2e-5))
        fail_msg("%s: got %g, but wanted %g", isa->name, got, want);
}

static double clamped(double x) {
    return fmin(bounds.high, fmax(bounds.low, x));
}

static void check_run(const tfc_isa *isa, size_t channels) {
    enum { PIXELS = 2, TAPS = 3, INPUTS = 5 };
    const floats x = random_floats(INPUTS * channels, 1), weights = random_floats(TAPS * channels, 2);
    const floats bias = random_floats(channels, 3), maxima = random_floats(PIXELS * channels, 4);
    const floats means = random_floats(maxima.count, 5), sums = random_floats(maxima.count, 6);
    const size_t inputs[TAPS] = {0, channels, 3 * channels}, taps[TAPS] = {2 * channels, 0, channels};
    const tfc_window_run run = {PIXELS, channels, channels, TAPS, inputs, taps};
    const float lowest = 0.25F;
    isa->window->maximum(&run, lowest, x.data, maxima.data);
    isa->window->average(&run, x.data, means.data);
    isa->window->depthwise(&run, &(tfc_depthwise_filter){weights.data, {bias.data, .clamp = bounds}, 1}, x.data,
                           sums.data);
    for (size_t i = 0; i < maxima.count; i++) {
        double maximum = lowest, mean = 0, sum = bias.data[i % channels];
        for (size_t tap = 0; tap < TAPS; tap++) {
            const double value = x.data[inputs[tap] + i];
            maximum = fmax(maximum, value);
            mean += value / TAPS;
            sum += value * weights.data[taps[tap] + i % channels];
        }
        expect_close(isa, maxima.data[i], maximum);
        expect_close(isa, means.data[i], mean);
        expect_close(isa, sums.data[i], clamped(sum));
    }
    FREE_FLOATS(x, weights, bias, maxima, means, sums);
}

static void reduces_runs(void **state) {
    (void)state;
    const tfc_isa *isa;
    for (size_t i = 0; (isa = test_isa(i)); i++)
        for (size_t channels = 1; channels <= 5 * isa->gemm->lanes + 1; channels++)
            check_run(isa, channels);
}

static void check_row(const tfc_isa *isa, size_t size, size_t stride, tfc_depthwise_row row) {
    tfc_depthwise_row_fn *kernel = isa->window->find_depthwise_row(size, stride, row.channels);
    if (!kernel) { /* The portable kernels may be built for size. */
        assert_true(size == 5 && stride == 2 && strcmp(isa->name, "portable") == 0);
        return;
    }
    row.output_width = (row.input_width + stride - 1) / stride;
    row.filter_width = size;
    row.end = row.pixel_stride = row.channels;
    row.row_stride = row.input_width * row.channels;
    const floats x = random_floats(row.rows * row.row_stride, 1), bias = random_floats(row.channels, 2);
    const floats weights = random_floats(row.rows * size * row.channels, 3);
    const floats y = random_floats(row.output_width * row.channels, 4);
    kernel(&row, &(tfc_depthwise_filter){weights.data, {bias.data, .clamp = bounds}, 1}, x.data, y.data);
    for (size_t i = 0; i < y.count; i++) {
        const size_t channel = i % row.channels;
        double sum = bias.data[channel];
        for (size_t tap = 0; tap < row.rows * size; tap++) {
            const size_t column = i / row.channels * stride + tap % size - row.padding;
            if (column < row.input_width)
                sum += (double)x.data[tap / size * row.row_stride + column * row.channels + channel] *
                       weights.data[tap * row.channels + channel];
        }
        expect_close(isa, y.data[i], clamped(sum));
    }
    FREE_FLOATS(x, bias, weights, y);
}

static void convolves_rows(void **state) {
    (void)state;
    static const size_t shapes[][2] = {{3, 1}, {3, 2}, {5, 1}, {5, 2}, {7, 1}, {4, 1}, {11, 1}};
    const tfc_isa *isa;
    for (size_t i = 0; (isa = test_isa(i)); i++)
        for (size_t s = 0; s < sizeof shapes / sizeof *shapes; s++)
            for (size_t width = 1; width <= 50; width++)
                check_row(
                    isa, shapes[s][0], shapes[s][1],
                    (tfc_depthwise_row){isa->gemm->lanes + width, width, .padding = width % 5, .rows = width % 4});
}

/* Transforms a dense patch. Its accuracy is not looked at. */
static void transform_patch(const tfc_isa *isa, const float *x, size_t channels, float *points, size_t stride,
                            size_t vector_stride) {
    // NOLINTNEXTLINE(clang-analyzer-unix.MallocSizeof): the findings are counted in floats
    tfc_winograd_findings *findings = calloc(tfc_winograd_findings_floats(channels, 0), sizeof(float));
    assert_non_null(findings);
    tfc_winograd_patch patch = {.channels = channels, .rows = 1, .columns = 1, .findings = findings};
    for (size_t i = 0; i < TFC_WINOGRAD_POINTS; i++)
        patch.pixels[i] = x + i * channels;
    isa->winograd->input(&patch, points, stride, vector_stride);
    free(findings);
}

/* A depthwise convolution of one patch, which needs only element-wise products between the transforms. */
static void check_transforms(const tfc_isa *isa, size_t channels, size_t rows, size_t columns) {
    enum { FILTER = TFC_WINOGRAD_FILTER, PATCH = TFC_WINOGRAD_PATCH, POINTS = TFC_WINOGRAD_POINTS };
    const size_t stride = tfc_packed_size(isa->gemm, 1, channels);
    const floats x = random_floats(POINTS * channels, 1), taps = random_floats(stride * FILTER * FILTER, 2);
    const floats points = random_floats(POINTS * stride, 3), factors = random_floats(points.count, 4);
    const floats y = random_floats(rows * columns * channels, 5), addend = random_floats(y.count, 6);
    const floats bias = random_floats(channels, 7);
    transform_patch(isa, x.data, channels, points.data, stride, isa->gemm->lanes);
    for (size_t row = 0; row < PATCH; row++)
        isa->winograd->filter(row, taps.data, stride, stride, factors.data + row * PATCH * stride, stride);
    for (size_t i = 0; i < points.count; i++)
        points.data[i] *= factors.data[i];
    isa->winograd->output(
        points.data, stride,
        &(tfc_winograd_tile){
            y.data, addend.data, rows, columns, channels, columns * channels, channels, {bias.data, .clamp = bounds}});
    for (size_t i = 0; i < y.count; i++) {
        const size_t channel = i % channels, corner = i / channels / columns * PATCH + i / channels % columns;
        double sum = (double)bias.data[channel] + addend.data[i];
        for (size_t tap = 0; tap < FILTER * FILTER; tap++)
            sum += (double)x.data[(corner + tap / FILTER * PATCH + tap % FILTER) * channels + channel] *
                   taps.data[tap * stride + channel];
        expect_close(isa, y.data[i], clamped(sum));
    }
    FREE_FLOATS(x, taps, points, factors, y, addend, bias);
}

static void transforms_make_a_convolution(void **state) {
    (void)state;
    const tfc_isa *isa;
    for (size_t i = 0; (isa = test_isa(i)); i++) {
        for (size_t channels = 1; channels <= 2 * isa->gemm->lanes + 1; channels++) {
            check_transforms(isa, channels, TFC_WINOGRAD_TILE, TFC_WINOGRAD_TILE);
            check_transforms(isa, channels, 1 + channels % 4, 1 + channels / 2 % 4);
        }
    }
}

/* One tile of a group, for at most a vector of outputs. */
static void check_group(const tfc_isa *isa, size_t inputs, size_t outputs) {
    enum { TAPS = 9, TILE = TFC_WINOGRAD_TILE, PATCH = TFC_WINOGRAD_PATCH, POINTS = TFC_WINOGRAD_POINTS };
    const size_t lanes = isa->gemm->lanes, stride = TFC_WINOGRAD_GROUP * lanes;
    const floats x = random_floats(POINTS * inputs, 1), filter = random_floats(TAPS * inputs * outputs, 2);
    const floats scale = random_floats(outputs, 3), taps = random_floats(TAPS * inputs * lanes, 4);
    const floats points = random_floats(tfc_packed_size(isa->gemm, POINTS * TFC_WINOGRAD_GROUP, inputs), 5);
    const floats sums = random_floats(POINTS * stride, 6), y = random_floats(TILE * TILE * outputs, 7);
    const size_t tile = inputs % TFC_WINOGRAD_GROUP;
    transform_patch(isa, x.data, inputs, points.data + tile * lanes, stride, POINTS * stride);
    for (size_t i = 0; i < inputs; i++)
        isa->gemm->pack(&(tfc_matrix){filter.data + i * outputs, TAPS, outputs, inputs * outputs, 1}, taps.data,
                        i * TAPS, inputs * TAPS);
    isa->winograd->multiply(&(tfc_winograd_group){taps.data, points.data, inputs, sums.data});
    isa->winograd->output(
        sums.data + tile * lanes, stride,
        &(tfc_winograd_tile){
            y.data, NULL, TILE, TILE, outputs, TILE * outputs, outputs, {.scale = scale.data, .clamp = bounds}});
    for (size_t i = 0; i < y.count; i++) {
        const size_t corner = i / outputs / TILE * PATCH + i / outputs % TILE;
        double sum = 0;
        for (size_t k = 0; k < TAPS * inputs; k++)
            sum += (double)x.data[(corner + k / inputs / 3 * PATCH + k / inputs % 3) * inputs + k % inputs] *
                   filter.data[k * outputs + i % outputs];
        expect_close(isa, y.data[i], clamped(sum * scale.data[i % outputs]));
    }
    FREE_FLOATS(x, filter, scale, taps, points, sums, y);
}

static void multiplies_groups(void **state) {
    (void)state;
    const tfc_isa *isa;
    for (size_t i = 0; (isa = test_isa(i)); i++)
        for (size_t inputs = 1; isa->winograd->multiply && inputs <= isa->gemm->lanes + 2; inputs++)
            check_group(isa, inputs, 1 + inputs * 5 % isa->gemm->lanes);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reduces_runs),
        cmocka_unit_test(convolves_rows),
        cmocka_unit_test(transforms_make_a_convolution),
        cmocka_unit_test(multiplies_groups),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
