/* time_eager SECONDS: prints the microseconds of adding two scalars, from TFE_NewOp to deleting the result. */
#include <stdio.h>
#include <stdlib.h>

#include <tensorflow/c/eager/c_api.h>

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
    unsigned char config[CONFIG_SIZE];
    write_config(1, config);
    TFE_ContextOptions *options = TFE_NewContextOptions();
    TFE_ContextOptionsSetConfig(options, config, sizeof config, a.status);
    a.context = TFE_NewContext(options, a.status);
    require(a.status);
    TF_Tensor *scalar = test_tensor("1.5");
    a.operand = TFE_NewTensorHandle(scalar, a.status);
    printf("%f\n", median_microseconds(add, &a, strtod(argv[1], NULL)));

    TFE_DeleteTensorHandle(a.operand);
    TF_DeleteTensor(scalar);
    TFE_DeleteContext(a.context);
    TFE_DeleteContextOptions(options);
    TF_DeleteStatus(a.status);
    return 0;
}
