/* time_eager SECONDS: prints the microseconds of adding two scalars, from TFE_NewOp to deleting the result. */
#include <stdio.h>
#include <stdlib.h>

#include "support/must.h"
#include "timing.h"

typedef struct addition {
    TFE_Context *context;
    TFE_TensorHandle *operand;
    TF_Status *status;
} addition;

static void add(void *context) {
    const addition *a = context;
    TFE_TensorHandle *sum;
    int count = 1;
    TFE_Op *op = TFE_NewOp(a->context, "AddV2", a->status);
    TFE_OpAddInput(op, a->operand, a->status);
    TFE_OpAddInput(op, a->operand, a->status);
    TFE_Execute(op, &sum, &count, a->status);
    require(a->status);
    TFE_DeleteOp(op);
    TFE_DeleteTensorHandle(sum);
}

int main(int argc, char **argv) {
    if (argc != 2)
        die("usage: time_eager SECONDS");
    addition a = {.status = TF_NewStatus()};
    a.context = new_eager_context(1, a.status);
    TF_Tensor *scalar = test_tensor("1.5");
    a.operand = TFE_NewTensorHandle(scalar, a.status);
    printf("%f\n", median_microseconds(add, &a, strtod(argv[1], NULL)));

    TFE_DeleteTensorHandle(a.operand);
    TF_DeleteTensor(scalar);
    TFE_DeleteContext(a.context);
    TF_DeleteStatus(a.status);
    return 0;
}
