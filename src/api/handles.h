/* What the public types are inside. A TF_Graph is a tfc_graph, and a TF_Operation a tfc_node. */
#pragma once

#include <assert.h>

#include "base/text.h"
#include "graph/import.h"
#include "tensorflow/c/c_api.h"

/* TensorFlow's API tells a reference from a value by adding this to its type. */
enum { TFC_REF_TYPE_OFFSET = 100 };

struct TF_Tensor {
    tfc_tensor *tensor;
    size_t size; /* The bytes that the client may use, which can be more than the elements need. */
};

struct TF_Function {
    tfc_region region;
    tfc_function_def def;
};

static_assert(sizeof(TF_Output) == sizeof(tfc_output) && offsetof(TF_Output, index) == offsetof(tfc_output, index),
              "arrays of outputs are passed inward as they are");

static inline tfc_graph *tfc_graph_of(const TF_Graph *graph) {
    return (tfc_graph *)graph;
}

static inline tfc_node *tfc_node_of(const TF_Operation *operation) {
    return (tfc_node *)operation;
}

static inline tfc_output tfc_output_of(TF_Output output) {
    return (tfc_output){tfc_node_of(output.oper), output.index};
}

static inline TF_Operation *tfc_api_operation(const tfc_node *node) {
    return (TF_Operation *)node;
}

static inline TF_Output tfc_api_output(tfc_output output) {
    return (TF_Output){tfc_api_operation(output.node), output.index};
}

/* A client's bytes. NULL is empty. */
static inline tfc_bytes tfc_api_bytes(const void *data, size_t size) {
    return data ? (tfc_bytes){data, size} : (tfc_bytes){"", 0};
}

static inline tfc_bytes tfc_buffer_bytes(const TF_Buffer *buffer) {
    return buffer ? tfc_api_bytes(buffer->data, buffer->length) : (tfc_bytes){"", 0};
}

/* A client's shape, in which any negative rank is unknown. */
static inline tfc_shape tfc_api_shape(const int64_t *dims, int rank) {
    return rank < 0 ? TFC_UNKNOWN_SHAPE : (tfc_shape){rank, dims};
}

/* Takes over the reference, even on failure. */
TFC_NODISCARD TF_Code tfc_api_tensor(tfc_tensor *tensor, TF_Tensor **out, TF_Status *status);
/* The same for a copy, which the client may then change. */
TFC_NODISCARD TF_Code tfc_api_tensor_copy(const tfc_tensor *tensor, TF_Tensor **out, TF_Status *status);

/* Ends the encoding of `text`, whose outcome was `code`: frees it, or moves it into a buffer that must be empty. */
TF_Code tfc_fill_buffer(TF_Code code, tfc_text *text, TF_Buffer *buffer, TF_Status *status);
/* The same into a new buffer. NULL on failure. */
TF_Buffer *tfc_new_buffer(TF_Code code, tfc_text *text, TF_Status *status);

/* How many tensors the input or output of that name stands for; -1 on failure. */
int tfc_api_arg_length(const tfc_op_def *def, tfc_attrs attrs, bool of_input, const char *name, TF_Status *status);

/* Decodes a GraphDef, and takes the lock to import it. */
TFC_NODISCARD TF_Code tfc_api_import(tfc_graph *graph, tfc_bytes bytes, const tfc_import_options *options,
                                     const tfc_import_results *results, TF_Status *status);

/* Clears the status and takes the graph's lock. NULL, with the status set, for a null graph. */
TFC_NODISCARD tfc_graph *tfc_enter_graph(const TF_Graph *graph, TF_Status *status);
void tfc_leave_graph(tfc_graph *graph);

/* Ends a function that reports through its status alone. */
static inline void tfc_reported(TF_Code code) {
    (void)code;
}

/* False, with the status set, for NULL. Otherwise clears the status. */
static inline bool tfc_enter(const void *object, const char *what, TF_Status *status) {
    if (!object)
        tfc_status_set(status, TF_INVALID_ARGUMENT, "the %s is NULL", what);
    else if (status->code != TF_OK)
        tfc_status_clear(status);
    return object != NULL;
}
