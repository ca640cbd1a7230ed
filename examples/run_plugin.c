/* Loads a plug-in, and runs a model that needs its ops on the vector (3, 4).
 *
 *   run_plugin ./clip_norm_op.so clip_norm.pbtxt */
#include <stdio.h>
#include <string.h>

#include "tfc/tfc.h"

int main(int argc, char **argv) {
    if (argc != 3) {
        fputs("usage: run_plugin PLUGIN MODEL\n", stderr);
        return 2;
    }
    TF_Status *status = TF_NewStatus();
    TF_Library *plugin = TF_LoadLibrary(argv[1], status);
    tfc_model *model = plugin ? tfc_model_open(argv[2], NULL, status) : NULL;

    const float numbers[] = {3, 4};
    tfc_value input = {.tensor = TF_AllocateTensor(TF_FLOAT, (int64_t[]){2}, 1, sizeof numbers)}, output = {0};
    if (input.tensor)
        memcpy(TF_TensorData(input.tensor), numbers, sizeof numbers);
    if (model)
        tfc_model_run(model, NULL, &input, 1, &output, 1, status);

    const bool ok = TF_GetCode(status) == TF_OK;
    if (!ok)
        fprintf(stderr, "%s\n", TF_Message(status));
    for (int64_t i = 0; ok && TF_TensorType(output.tensor) == TF_FLOAT && i < TF_TensorElementCount(output.tensor); i++)
        printf("%g\n", (double)((const float *)TF_TensorData(output.tensor))[i]);
    TF_DeleteTensor(input.tensor);
    TF_DeleteTensor(output.tensor);
    tfc_model_close(model);
    TF_DeleteLibraryHandle(plugin);
    TF_DeleteStatus(status);
    return ok ? 0 : 1;
}
