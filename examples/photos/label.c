/* label MODEL PHOTO: prints what a JPEG, PNG, GIF, WebP or BMP file most likely shows. */
#include <stdio.h>
#include <stdlib.h>

#include <tfc/tfc.h>

/* For free(). NULL on failure. */
static char *read_file(const char *path, size_t *size) {
    FILE *file = fopen(path, "rb");
    if (!file)
        return NULL;
    const long length = fseek(file, 0, SEEK_END) == 0 ? ftell(file) : -1;
    char *contents = length >= 0 && fseek(file, 0, SEEK_SET) == 0 ? malloc((size_t)length + 1) : NULL;
    if (contents)
        *size = fread(contents, 1, (size_t)length, file);
    fclose(file);
    return contents;
}

static void print_labels(const TF_Tensor *labels, const TF_Tensor *probabilities) {
    for (int64_t i = 0; i < TF_TensorElementCount(labels); i++) {
        size_t size;
        const char *label = tfc_get_string(labels, i, &size);
        printf("%.3f  %.*s\n", ((const float *)TF_TensorData(probabilities))[i], (int)size, label);
    }
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fputs("Usage: label MODEL PHOTO\n", stderr);
        return EXIT_FAILURE;
    }
    size_t size;
    char *photo = read_file(argv[2], &size);
    if (!photo) {
        perror(argv[2]);
        return EXIT_FAILURE;
    }

    TF_Status *status = TF_NewStatus();
    tfc_value input = {"photo"}, outputs[] = {{"labels"}, {"probabilities"}};
    tfc_model *model = tfc_model_open(argv[1], NULL, status);
    if (model)
        input.tensor = tfc_string_tensor(NULL, 0, (const char *[]){photo}, &size, status);
    if (input.tensor)
        tfc_model_run(model, NULL, &input, 1, outputs, 2, status);
    if (outputs[0].tensor)
        print_labels(outputs[0].tensor, outputs[1].tensor);
    else
        fprintf(stderr, "%s\n", TF_Message(status));

    const int exit_code = outputs[0].tensor ? EXIT_SUCCESS : EXIT_FAILURE;
    TF_DeleteTensor(outputs[0].tensor);
    TF_DeleteTensor(outputs[1].tensor);
    TF_DeleteTensor(input.tensor);
    tfc_model_close(model);
    TF_DeleteStatus(status);
    free(photo);
    return exit_code;
}
