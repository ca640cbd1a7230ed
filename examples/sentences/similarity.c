/* similarity MODEL SENTENCE...: prints how near in meaning each sentence is to the first. */
#include <stdio.h>
#include <stdlib.h>

#include <tfc/tfc.h>

/* The embeddings have a length of 1, so their dot products are cosines. */
static void print_similarities(const TF_Tensor *embeddings, const char *const *sentences) {
    const float *values = TF_TensorData(embeddings);
    const int64_t width = TF_Dim(embeddings, 1);
    for (int64_t row = 0; row < TF_Dim(embeddings, 0); row++) {
        float similarity = 0;
        for (int64_t i = 0; i < width; i++)
            similarity += values[i] * values[row * width + i];
        printf("%.3f  %s\n", similarity, sentences[row]);
    }
}

int main(int argc, char **argv) {
    if (argc < 3) {
        fputs("Usage: similarity MODEL SENTENCE...\n", stderr);
        return EXIT_FAILURE;
    }
    const char *const *sentences = (const char *const *)argv + 2;
    const int64_t count = argc - 2;

    TF_Status *status = TF_NewStatus();
    tfc_value input = {"sentences"}, output = {"embeddings"};
    tfc_model *model = tfc_model_open(argv[1], NULL, status);
    if (model)
        input.tensor = tfc_string_tensor(&count, 1, sentences, NULL, status);
    if (input.tensor)
        tfc_model_run(model, NULL, &input, 1, &output, 1, status);
    if (output.tensor)
        print_similarities(output.tensor, sentences);
    else
        fprintf(stderr, "%s\n", TF_Message(status));

    const int exit_code = output.tensor ? EXIT_SUCCESS : EXIT_FAILURE;
    TF_DeleteTensor(output.tensor);
    TF_DeleteTensor(input.tensor);
    tfc_model_close(model);
    TF_DeleteStatus(status);
    return exit_code;
}
