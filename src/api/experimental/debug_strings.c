/* Graphs and functions as text. */
#include <stdlib.h>

#include "api/handles.h"
#include "format/proto/text_print.h"
#include "tensorflow/c/c_api_experimental.h"

/* Ends the buffer and the status of an export. Clients pass the result to free. */
static char *print(void (*printer)(tfc_bytes, tfc_text *), TF_Buffer *encoded, TF_Status *status, size_t *length) {
    tfc_text text = {0};
    printer(tfc_buffer_bytes(encoded), &text);
    const tfc_bytes printed = tfc_text_bytes(&text);
    char *copy = status->code == TF_OK && !text.failed ? malloc(printed.size + 1) : NULL;
    if (copy)
        memcpy(copy, printed.data, printed.size + 1);
    if (length)
        *length = copy ? printed.size : 0;
    tfc_text_free(&text);
    TF_DeleteBuffer(encoded);
    tfc_status_clear(status);
    return copy;
}

const char *TF_GraphDebugString(TF_Graph *graph, size_t *len) {
    TF_Status status = {TF_OK};
    TF_Buffer *encoded = TF_NewBuffer();
    TF_GraphToGraphDef(graph, encoded, &status);
    return print(tfc_print_graph_def, encoded, &status, len);
}

char *TF_FunctionDebugString(TF_Function *func, size_t *len) {
    TF_Status status = {TF_OK};
    TF_Buffer *encoded = TF_NewBuffer();
    TF_FunctionToFunctionDef(func, encoded, &status);
    return print(tfc_print_function_def, encoded, &status, len);
}
