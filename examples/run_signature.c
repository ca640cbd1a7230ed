/* Runs a SavedModel by signature with tfc.h: it asks the digit classifier about a vertical stroke. */
#include <stdio.h>
#include <stdlib.h>

#include <tfc/tfc.h>

int main(int argc, char **argv) {
    float image[16][16] = {{0}}, probabilities[10];
    for (int row = 2; row < 14; row++)
        image[row][7] = image[row][8] = 1;

    TF_Status *status = TF_NewStatus();
    tfc_model *model = tfc_model_open(argc > 1 ? argv[1] : "examples/digits/saved_model", NULL, status);
    const tfc_port input = {"image", TF_FLOAT, 4, (int64_t[]){1, 16, 16, 1}};
    const tfc_port output = {"probabilities", TF_FLOAT, 2, (int64_t[]){1, 10}};
    tfc_prepared *call = model ? tfc_model_prepare(model, "serving_default", &input, 1, &output, 1, status) : NULL;
    if (call)
        tfc_prepared_run(call, (const void *[]){image}, (void *[]){probabilities}, status);

    const bool ok = call && TF_GetCode(status) == TF_OK;
    if (ok)
        printf("A vertical stroke is a 1 with probability %.2f\n", probabilities[1]);
    else
        fprintf(stderr, "%s\n", TF_Message(status));
    tfc_prepared_free(call);
    tfc_model_close(model);
    TF_DeleteStatus(status);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
