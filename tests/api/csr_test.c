/* The order of elimination, which is not unique, and so cannot be recorded. */
#include <string.h>

#include "support/expect.h"

enum { SIDE = 20, SIZE = SIDE * SIDE };

/* Each point of a square grid is coupled to its neighbours. */
static TF_Tensor *grid_matrix(void) {
    TF_Tensor *matrix = TF_AllocateTensor(TF_FLOAT, (int64_t[]){SIZE, SIZE}, 2, sizeof(float[SIZE][SIZE]));
    float(*values)[SIZE] = memset(TF_TensorData(matrix), 0, TF_TensorByteSize(matrix));
    for (int i = 0; i < SIZE; i++) {
        values[i][i] = 5;
        if (i % SIDE > 0)
            values[i][i - 1] = values[i - 1][i] = -1;
        if (i >= SIDE)
            values[i][i - SIDE] = values[i - SIDE][i] = -1;
    }
    return matrix;
}

static void the_ordering_halves_the_factor_of_a_grid(void **state) {
    (void)state;
    test_graph *g = test_graph_new(
        "x = Placeholder dtype=f32 shape=<400,400>; w = Where x; a = DenseToCSRSparseMatrix x w;"
        "order = SparseMatrixOrderingAMD a; l = SparseMatrixSparseCholesky type=f32 a order; count = SparseMatrixNNZ l;"
        "natural = Range 0 400 1; banded = SparseMatrixSparseCholesky type=f32 a natural; full = SparseMatrixNNZ "
        "banded;"
        "twice = Mul count 2; is_sparser = Less twice full;"
        "p = SparseMatrixSparseMatMul type=f32 transpose_b=true l l; product = CSRSparseMatrixToDense type=f32 p;"
        "rows = GatherV2 x order 0; permuted = GatherV2 rows order 1; d = SquaredDifference product permuted;"
        "worst = Max d [0,1]; is_close = Less worst 1e-9");
    tensor_set_add(&g->fed_literals, test_graph_output(g, "x"), grid_matrix());
    expect_run(g, "", "is_sparser is_close", "true true");
    test_graph_free(g);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_ordering_halves_the_factor_of_a_grid)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
