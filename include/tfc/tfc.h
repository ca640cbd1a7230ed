/* What libtfc adds to TensorFlow's C API: opening a model by its path and running it by signature.
 *
 * Every function that takes a status sets it, to TF_OK on success. Threads may share a model. */
#ifndef TFC_TFC_H_
#define TFC_TFC_H_

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "tensorflow/c/c_api.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Opening ---- */

typedef struct tfc_model tfc_model;

/* The numbers in which products and convolutions with constant weights are worked out. Integers are faster, and their
 * weights smaller, but results change: see docs/precision.md. */
typedef enum tfc_precision {
    TFC_PRECISION_DEFAULT = 0, /* As the environment's TFC_PRECISION says, or else float32. */
    TFC_PRECISION_FLOAT32 = 32,
    TFC_PRECISION_INT16 = 16,
    TFC_PRECISION_INT8 = 8,
} tfc_precision;

/* All zeros, like a null pointer, is the default. */
typedef struct tfc_model_options {
    const char *tags;      /* As "serve,gpu". NULL takes a SavedModel's only graph, or else the one tagged "serve". */
    int64_t timeout_ms;    /* For each run, those that load the model included; 0 is none. */
    int threads;           /* Counts the caller; 0 is one for each CPU. */
    bool confined;         /* The model's ops may read files only inside its own folder, and write none. */
    bool inspect_only;     /* Restores no variables, runs no initialiser, and lets unknown ops pass. */
    uint64_t memory_limit; /* Bytes for all that the model holds, with outputs not yet deleted; 0 is none. */
    int64_t precision;     /* A tfc_precision. */
    int64_t reserved[2];   /* Must be zero. */
} tfc_model_options;

/* Opens a SavedModel's folder, a folder of numbered versions, a GraphDef in binary or text form, a checkpoint of
 * TensorFlow 1, or a .zip, .tar or .tar.gz of any of these. Afterwards it no longer needs the files. */
TF_CAPI_EXPORT tfc_model *tfc_model_open(const char *path, const tfc_model_options *options, TF_Status *status);

typedef struct tfc_model_file {
    const char *name; /* Its path within the folder, as "variables/variables.index". */
    const void *data;
    size_t size;
} tfc_model_file;

/* The same for a folder's files, or for one file under any name. They may be freed on return. The model's ops cannot
 * reach the disk. */
TF_CAPI_EXPORT tfc_model *tfc_model_open_memory(const tfc_model_file *files, int count,
                                                const tfc_model_options *options, TF_Status *status);
/* Takes NULL. No run may be under way, and the model's prepared calls must have been freed. */
TF_CAPI_EXPORT void tfc_model_close(tfc_model *model);

/* ---- Signatures ---- */

/* An input or output. */
typedef struct tfc_port {
    const char *key;
    TF_DataType dtype;
    int rank; /* -1 if unknown, as is a dimension. */
    const int64_t *dims;
    const char *tensor; /* Its name in the graph, as "StatefulPartitionedCall:0". */
} tfc_port;

typedef struct tfc_signature {
    const char *key;
    int input_count, output_count;
    const tfc_port *inputs, *outputs;
} tfc_signature;

/* The signatures, which last as long as the model. A GraphDef has one, from its placeholders to the tensors that
 * nothing uses. */
TF_CAPI_EXPORT const tfc_signature *tfc_model_signatures(const tfc_model *model, int *count);
/* Here and below, a null signature key means "serving_default", or else the only one. */
TF_CAPI_EXPORT const tfc_signature *tfc_model_signature(const tfc_model *model, const char *key, TF_Status *status);

/* The input that has this key, or else any tensor by its name. It lasts as long as the model and `key`. */
TF_CAPI_EXPORT tfc_port tfc_model_input(const tfc_model *model, const char *signature, const char *key,
                                        TF_Status *status);

/* ---- Tensors, for TF_DeleteTensor ---- */

/* Copies one string for each element. Without `sizes`, each ends at its NUL. */
TF_CAPI_EXPORT TF_Tensor *tfc_string_tensor(const int64_t *dims, int rank, const char *const *strings,
                                            const size_t *sizes, TF_Status *status);
/* An element's bytes, which last as long as the tensor and need not end in a NUL. NULL if it has no such string. */
TF_CAPI_EXPORT const char *tfc_get_string(const TF_Tensor *tensor, int64_t index, size_t *size);
/* An input over `size` bytes of the caller's numbers, which are aligned for their type and must outlast it. They are
 * neither copied nor changed, whereas TF_NewTensor copies what is not aligned to 64 bytes. */
TF_CAPI_EXPORT TF_Tensor *tfc_borrow_tensor(TF_DataType dtype, const int64_t *dims, int rank, const void *data,
                                            size_t size, TF_Status *status);

/* ---- Running ---- */

/* The key is that of a port, or else any tensor's name. NULL stands for the signature's port at the same position. */
typedef struct tfc_value {
    const char *key;
    TF_Tensor *tensor;
} tfc_value;

/* Sets the tensor of each output, which the caller deletes. After a failure they are all NULL. */
TF_CAPI_EXPORT void tfc_model_run(tfc_model *model, const char *signature, const tfc_value *inputs, int input_count,
                                  tfc_value *outputs, int output_count, TF_Status *status);

/* It starts zeroed, and may be zeroed again when no run has it. Only tfc_cancel may touch it meanwhile. */
typedef struct tfc_cancellation {
    bool is_cancelled;
} tfc_cancellation;

/* As tfc_model_run. `cancellation` may be NULL, or be shared by several runs. */
TF_CAPI_EXPORT void tfc_model_run_cancellable(tfc_model *model, const char *signature, const tfc_value *inputs,
                                              int input_count, tfc_value *outputs, int output_count,
                                              const tfc_cancellation *cancellation, TF_Status *status);
/* Ends its runs, present and future, with TF_CANCELLED. It may be called on any thread, and in a signal handler. */
TF_CAPI_EXPORT void tfc_cancel(tfc_cancellation *cancellation);

/* A run on the caller's own buffers. One thread at a time may use it. */
typedef struct tfc_prepared tfc_prepared;

/* Each port gives a key, as in tfc_value, and the type and whole shape of a buffer of numbers. Its `tensor` is ignored.
 */
TF_CAPI_EXPORT tfc_prepared *tfc_model_prepare(tfc_model *model, const char *signature, const tfc_port *inputs,
                                               int input_count, const tfc_port *outputs, int output_count,
                                               TF_Status *status);
/* Takes a buffer for each port, aligned for its type. The first two runs allocate; later ones do not, unless the size
 * of some tensor within the model changes. */
TF_CAPI_EXPORT void tfc_prepared_run(tfc_prepared *call, const void *const *inputs, void *const *outputs,
                                     TF_Status *status);
/* Takes NULL. */
TF_CAPI_EXPORT void tfc_prepared_free(tfc_prepared *call);

/* ---- Inspecting. What a callback is given lasts until it returns. ---- */

/* The model's graph, for TensorFlow's functions to look at. It belongs to the model. */
TF_CAPI_EXPORT TF_Graph *tfc_model_graph(const tfc_model *model);
/* The size of the numbers in its checkpoint, as they are stored; 0 without one. */
TF_CAPI_EXPORT uint64_t tfc_model_variable_bytes(const tfc_model *model);

typedef struct tfc_op_info {
    const char *name;
    const char *definition; /* Its inputs, outputs and attributes, on one line; "" for an unknown op. */
    bool supported;
    int64_t uses; /* The number of nodes, or 0 from tfc_list_ops. */
} tfc_op_info;

typedef void (*tfc_op_callback)(void *context, const tfc_op_info *op);

/* The Python package that an op comes from, as "TensorFlow Text", or "" if that is not known. */
TF_CAPI_EXPORT const char *tfc_op_package(const char *op);

/* The ops that this build can run, by name. */
TF_CAPI_EXPORT void tfc_list_ops(tfc_op_callback callback, void *context, TF_Status *status);
/* The ops that a signature needs, by name, whether or not this build has them. The key "*" stands for the whole
 * graph, which is what a trimmed build needs to load it. */
TF_CAPI_EXPORT void tfc_model_list_ops(tfc_model *model, const char *signature, tfc_op_callback callback, void *context,
                                       TF_Status *status);

/* A step of an optimised plan, which may do the work of several nodes. Plans may change in any release. */
typedef struct tfc_step_info {
    uintptr_t id; /* Tells it from the plan's other steps. */
    const char *name, *op;
    int input_count;
    const uintptr_t *inputs;  /* The steps that it reads. */
    tfc_port output;          /* The type and shape of its first output, as far as the plan knows them. */
    int64_t start_ns, end_ns; /* On CLOCK_MONOTONIC; from tfc_model_profile only. */
    double flops;             /* Likewise, and 0 if the op does not say. */
} tfc_step_info;

typedef void (*tfc_step_callback)(void *context, const tfc_step_info *step);

/* The plan of a signature, without running it. */
TF_CAPI_EXPORT void tfc_model_explain(tfc_model *model, const char *signature, tfc_step_callback callback,
                                      void *context, TF_Status *status);
/* As tfc_model_run, but reports each step when it ends. The steps of a loop are reported on each iteration. */
TF_CAPI_EXPORT void tfc_model_profile(tfc_model *model, const char *signature, const tfc_value *inputs, int input_count,
                                      tfc_value *outputs, int output_count, tfc_step_callback callback, void *context,
                                      TF_Status *status);

#ifdef __cplusplus
}
#endif

#endif
