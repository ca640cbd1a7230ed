/* Classifies drawings of digits with a frozen graph. It uses only TensorFlow's C API, so it links either library. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <tensorflow/c/c_api.h>

enum { SIDE = 16, DIGITS = 10, DARKEST = 4 };

/* A drawing is up to 16 lines of up to 16 of these, from paper to ink. */
static const char shades[] = " .:+#";

static bool succeeded(const TF_Status *status) {
    if (TF_GetCode(status) != TF_OK)
        fprintf(stderr, "%s\n", TF_Message(status));
    return TF_GetCode(status) == TF_OK;
}

static TF_Buffer *read_file(const char *path) {
    FILE *file = fopen(path, "rb");
    const long size = file && fseek(file, 0, SEEK_END) == 0 ? ftell(file) : -1;
    char *bytes = size >= 0 && fseek(file, 0, SEEK_SET) == 0 ? malloc((size_t)size + 1) : NULL;
    TF_Buffer *buffer = NULL;
    if (bytes && fread(bytes, 1, (size_t)size, file) == (size_t)size)
        buffer = TF_NewBufferFromString(bytes, (size_t)size);
    else
        perror(path);
    free(bytes);
    if (file)
        fclose(file);
    return buffer;
}

/* Imports the model into the graph, and returns a session on it or NULL. */
static TF_Session *load_model(const char *path, TF_Graph *graph, TF_Status *status) {
    TF_Buffer *graph_def = read_file(path);
    if (!graph_def)
        return NULL;
    TF_ImportGraphDefOptions *import_options = TF_NewImportGraphDefOptions();
    TF_GraphImportGraphDef(graph, graph_def, import_options, status);
    TF_DeleteImportGraphDefOptions(import_options);
    TF_DeleteBuffer(graph_def);
    if (!succeeded(status))
        return NULL;

    TF_SessionOptions *options = TF_NewSessionOptions();
    TF_Session *session = TF_NewSession(graph, options, status);
    TF_DeleteSessionOptions(options);
    return succeeded(status) ? session : NULL;
}

static bool read_drawing(const char *path, float *pixels) {
    TF_Buffer *file = read_file(path);
    if (!file)
        return false;
    const char *text = file->data;
    bool valid = true;
    memset(pixels, 0, sizeof(float[SIDE][SIDE]));
    for (size_t i = 0, row = 0, column = 0; i < file->length && valid; i++) {
        const char *shade = memchr(shades, text[i], DARKEST + 1);
        if (text[i] == '\n') {
            row++;
            column = 0;
        } else if (shade && row < SIDE && column < SIDE) {
            pixels[row * SIDE + column++] = (float)(shade - shades) / DARKEST;
        } else if (text[i] != '\r' && text[i] != ' ') {
            fprintf(stderr, "%s:%zu: a drawing is up to %d x %d of \"%s\"\n", path, row + 1, SIDE, SIDE, shades);
            valid = false;
        }
    }
    TF_DeleteBuffer(file);
    return valid;
}

static void print_result(const char *path, const float *pixels, const float *probabilities) {
    for (int i = 0; i < SIDE * SIDE; i++) {
        const char shade = shades[(int)(pixels[i] * DARKEST)];
        printf("%c%c%s", shade, shade, i % SIDE == SIDE - 1 ? "\n" : "");
    }
    int best = 0;
    for (int digit = 1; digit < DIGITS; digit++)
        if (probabilities[digit] > probabilities[best])
            best = digit;
    printf("%s is a %d (%.1f%%)\n", path, best, 100 * probabilities[best]);
}

static bool classify(const char *path, TF_Graph *graph, TF_Session *session, TF_Status *status) {
    const TF_Output input = {TF_GraphOperationByName(graph, "image"), 0};
    const TF_Output output = {TF_GraphOperationByName(graph, "probabilities"), 0};
    if (!input.oper || !output.oper) {
        fputs("the model lacks a node named image or probabilities\n", stderr);
        return false;
    }
    const int64_t dims[] = {1, SIDE, SIDE, 1};
    TF_Tensor *image = TF_AllocateTensor(TF_FLOAT, dims, 4, sizeof(float[SIDE][SIDE])), *result = NULL;
    bool done = image && read_drawing(path, TF_TensorData(image));
    if (done) {
        TF_SessionRun(session, NULL, &input, &image, 1, &output, &result, 1, NULL, 0, NULL, status);
        if (result && (TF_TensorType(result) != TF_FLOAT || TF_TensorElementCount(result) != DIGITS))
            TF_SetStatus(status, TF_INVALID_ARGUMENT, "the model does not give ten floats");
        done = succeeded(status);
    }
    if (done)
        print_result(path, TF_TensorData(image), TF_TensorData(result));
    TF_DeleteTensor(result);
    TF_DeleteTensor(image);
    return done;
}

int main(int argc, char **argv) {
    if (argc < 3) {
        fputs("usage: classify_digit FROZEN_GRAPH DRAWING...\n", stderr);
        return EXIT_FAILURE;
    }
    TF_Status *status = TF_NewStatus();
    TF_Graph *graph = TF_NewGraph();
    TF_Session *session = load_model(argv[1], graph, status);
    bool done = session != NULL;
    for (int i = 2; i < argc && done; i++)
        done = classify(argv[i], graph, session, status);
    if (session)
        TF_DeleteSession(session, status);
    TF_DeleteGraph(graph);
    TF_DeleteStatus(status);
    return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
