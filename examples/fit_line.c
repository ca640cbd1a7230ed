/* Fits a line to the points "X Y X Y..." of its command line, by eager linear algebra. It uses only TensorFlow's C API.
 */
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include <tensorflow/c/eager/c_api.h>

static bool is_ok(const TF_Status *status) {
    return TF_GetCode(status) == TF_OK;
}

/* Runs an op on two inputs, with one of its boolean attributes set. Does nothing after an error. */
static TFE_TensorHandle *apply(TFE_Context *context, const char *type, const char *flag, TFE_TensorHandle *a,
                               TFE_TensorHandle *b, TF_Status *status) {
    TFE_Op *op = is_ok(status) ? TFE_NewOp(context, type, status) : NULL;
    TFE_TensorHandle *result = NULL;
    int count = 1;
    if (is_ok(status)) {
        TFE_OpSetAttrBool(op, flag, true);
        TFE_OpAddInput(op, a, status);
    }
    if (is_ok(status))
        TFE_OpAddInput(op, b, status);
    if (is_ok(status))
        TFE_Execute(op, &result, &count, status);
    TFE_DeleteOp(op);
    return result;
}

/* The w that brings A w closest to y solves AᵀA w = Aᵀy. NULL on failure. */
static TF_Tensor *least_squares(const TF_Tensor *matrix, const TF_Tensor *targets, TF_Status *status) {
    TFE_ContextOptions *options = TFE_NewContextOptions();
    TFE_Context *context = TFE_NewContext(options, status);
    TFE_DeleteContextOptions(options);
    if (!context)
        return NULL;
    TFE_TensorHandle *a = TFE_NewTensorHandle(matrix, status), *y = TFE_NewTensorHandle(targets, status);
    TFE_TensorHandle *left = apply(context, "MatMul", "transpose_a", a, a, status);
    TFE_TensorHandle *right = apply(context, "MatMul", "transpose_a", a, y, status);
    TFE_TensorHandle *w = apply(context, "MatrixSolve", "adjoint", left, right, status); /* `left` is symmetric. */
    TF_Tensor *solution = w ? TFE_TensorHandleResolve(w, status) : NULL;

    TFE_TensorHandle *handles[] = {a, y, left, right, w};
    for (size_t i = 0; i < sizeof handles / sizeof(TFE_TensorHandle *); i++)
        TFE_DeleteTensorHandle(handles[i]);
    TFE_DeleteContext(context);
    return solution;
}

static bool parse(const char *text, double *number) {
    char *end;
    *number = strtod(text, &end);
    if (end != text && *end == '\0' && isfinite(*number))
        return true;
    fprintf(stderr, "'%s' is not a number\n", text);
    return false;
}

/* Each point gives the matrix a row (x, 1), and the targets its y. */
static bool read_points(char **words, int count, double *rows, double *targets) {
    for (int i = 0; i < count; i++) {
        if (!parse(words[2 * i], &rows[2 * i]) || !parse(words[2 * i + 1], &targets[i]))
            return false;
        rows[2 * i + 1] = 1;
    }
    return true;
}

int main(int argc, char **argv) {
    if (argc < 5 || argc % 2 == 0) {
        fprintf(stderr, "usage: %s X Y X Y [X Y]...\n", argv[0]);
        return EXIT_FAILURE;
    }
    const int count = argc / 2;
    TF_Tensor *matrix = TF_AllocateTensor(TF_DOUBLE, (int64_t[]){count, 2}, 2, 2 * (size_t)count * sizeof(double));
    TF_Tensor *targets = TF_AllocateTensor(TF_DOUBLE, (int64_t[]){count, 1}, 2, (size_t)count * sizeof(double));
    TF_Status *status = TF_NewStatus();
    TF_Tensor *line = NULL;
    if (read_points(argv + 1, count, TF_TensorData(matrix), TF_TensorData(targets)))
        line = least_squares(matrix, targets, status);

    const double *w = line ? TF_TensorData(line) : NULL;
    if (w)
        printf("y = %.3f x %+.3f\n", w[0], w[1]);
    else if (!is_ok(status))
        fprintf(stderr, "%s\n", TF_Message(status));
    const int outcome = w ? EXIT_SUCCESS : EXIT_FAILURE;
    TF_DeleteTensor(line);
    TF_DeleteTensor(targets);
    TF_DeleteTensor(matrix);
    TF_DeleteStatus(status);
    return outcome;
}
