/* TensorFlow's C API: graphs, functions and sessions. */
#ifndef TENSORFLOW_C_C_API_H_
#define TENSORFLOW_C_C_API_H_

#include <stddef.h>
#include <stdint.h>

#include "tensorflow/c/c_api_macros.h"
#include "tensorflow/c/tf_attrtype.h"
#include "tensorflow/c/tf_buffer.h"
#include "tensorflow/c/tf_datatype.h"
#include "tensorflow/c/tf_status.h"
#include "tensorflow/c/tf_tensor.h"
#include "tensorflow/c/tf_tstring.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Throughout: arguments are borrowed for the length of the call, the caller owns what a TF_New function returns, and
 * every TF_Delete function accepts NULL. A "proto" is a serialised protocol buffer. In a shape, -1 stands for an
 * unknown dimension or an unknown rank. Graphs and sessions may be used from several threads at once. */

/* The version of TensorFlow whose API this is. */
TF_CAPI_EXPORT const char *TF_Version(void);

/* Replaces the contents of `to` with a TensorProto. */
TF_CAPI_EXPORT void TF_TensorFromProto(const TF_Buffer *from, TF_Tensor *to, TF_Status *status);

typedef struct TF_StringView {
    const char *data;
    size_t len;
} TF_StringView;

/* ---- Graphs ---- */

typedef struct TF_Graph TF_Graph;
/* A node of a graph. It lives as long as its graph. */
typedef struct TF_Operation TF_Operation;

typedef struct TF_Input {
    TF_Operation *oper;
    int index;
} TF_Input;

typedef struct TF_Output {
    TF_Operation *oper;
    int index;
} TF_Output;

TF_CAPI_EXPORT TF_Graph *TF_NewGraph(void);
/* The graph lives on until the sessions that use it are deleted too. */
TF_CAPI_EXPORT void TF_DeleteGraph(TF_Graph *graph);

/* NULL if there is none. */
TF_CAPI_EXPORT TF_Operation *TF_GraphOperationByName(TF_Graph *graph, const char *oper_name);
/* Start with *pos at 0, and call until the result is NULL. */
TF_CAPI_EXPORT TF_Operation *TF_GraphNextOperation(TF_Graph *graph, size_t *pos);

TF_CAPI_EXPORT void TF_GraphToGraphDef(TF_Graph *graph, TF_Buffer *output_graph_def, TF_Status *status);
TF_CAPI_EXPORT void TF_GraphVersions(TF_Graph *graph, TF_Buffer *output_version_def, TF_Status *status);
/* The OpDef of an op, or of one of the graph's functions. */
TF_CAPI_EXPORT void TF_GraphGetOpDef(TF_Graph *graph, const char *op_name, TF_Buffer *output_op_def, TF_Status *status);

/* What is known of an output's shape before any run. num_dims must be the rank that the first function gives. */
TF_CAPI_EXPORT int TF_GraphGetTensorNumDims(TF_Graph *graph, TF_Output output, TF_Status *status);
TF_CAPI_EXPORT void TF_GraphGetTensorShape(TF_Graph *graph, TF_Output output, int64_t *dims, int num_dims,
                                           TF_Status *status);
/* Adds to what is known of the shape, and fails if it contradicts that. */
TF_CAPI_EXPORT void TF_GraphSetTensorShape(TF_Graph *graph, TF_Output output, const int64_t *dims, int num_dims,
                                           TF_Status *status);

/* If the output depends on no feed and no state, returns 1 and a tensor that the caller owns. */
TF_CAPI_EXPORT unsigned char TF_TryEvaluateConstant(TF_Graph *graph, TF_Output output, TF_Tensor **result,
                                                    TF_Status *status);

/* ---- Building an operation ---- */

/* An operation under construction. Mistakes are reported by TF_FinishOperation, which also frees it. */
typedef struct TF_OperationDescription TF_OperationDescription;

TF_CAPI_EXPORT TF_OperationDescription *TF_NewOperation(TF_Graph *graph, const char *op_type, const char *oper_name);
/* Infers attributes from the inputs, fills in defaults, and adds the operation to its graph. NULL on failure. */
TF_CAPI_EXPORT TF_Operation *TF_FinishOperation(TF_OperationDescription *desc, TF_Status *status);
/* Other names for the same two. */
TF_CAPI_EXPORT TF_OperationDescription *TF_NewOperationLocked(TF_Graph *graph, const char *op_type,
                                                              const char *oper_name);
TF_CAPI_EXPORT TF_Operation *TF_FinishOperationLocked(TF_OperationDescription *desc, TF_Status *status);

/* Call one of these two for each of the op's inputs, in order. */
TF_CAPI_EXPORT void TF_AddInput(TF_OperationDescription *desc, TF_Output input);
TF_CAPI_EXPORT void TF_AddInputList(TF_OperationDescription *desc, const TF_Output *inputs, int num_inputs);
TF_CAPI_EXPORT void TF_AddControlInput(TF_OperationDescription *desc, TF_Operation *input);

/* Placement is recorded and exported, but everything runs on the CPU. */
TF_CAPI_EXPORT void TF_SetDevice(TF_OperationDescription *desc, const char *device);
TF_CAPI_EXPORT void TF_ColocateWith(TF_OperationDescription *desc, TF_Operation *op);

TF_CAPI_EXPORT void TF_SetAttrString(TF_OperationDescription *desc, const char *attr_name, const void *value,
                                     size_t length);
TF_CAPI_EXPORT void TF_SetAttrStringList(TF_OperationDescription *desc, const char *attr_name,
                                         const void *const *values, const size_t *lengths, int num_values);
TF_CAPI_EXPORT void TF_SetAttrInt(TF_OperationDescription *desc, const char *attr_name, int64_t value);
TF_CAPI_EXPORT void TF_SetAttrIntList(TF_OperationDescription *desc, const char *attr_name, const int64_t *values,
                                      int num_values);
TF_CAPI_EXPORT void TF_SetAttrFloat(TF_OperationDescription *desc, const char *attr_name, float value);
TF_CAPI_EXPORT void TF_SetAttrFloatList(TF_OperationDescription *desc, const char *attr_name, const float *values,
                                        int num_values);
TF_CAPI_EXPORT void TF_SetAttrBool(TF_OperationDescription *desc, const char *attr_name, unsigned char value);
TF_CAPI_EXPORT void TF_SetAttrBoolList(TF_OperationDescription *desc, const char *attr_name,
                                       const unsigned char *values, int num_values);
TF_CAPI_EXPORT void TF_SetAttrType(TF_OperationDescription *desc, const char *attr_name, TF_DataType value);
TF_CAPI_EXPORT void TF_SetAttrTypeList(TF_OperationDescription *desc, const char *attr_name, const TF_DataType *values,
                                       int num_values);
TF_CAPI_EXPORT void TF_SetAttrShape(TF_OperationDescription *desc, const char *attr_name, const int64_t *dims,
                                    int num_dims);
TF_CAPI_EXPORT void TF_SetAttrShapeList(TF_OperationDescription *desc, const char *attr_name,
                                        const int64_t *const *dims, const int *num_dims, int num_shapes);
TF_CAPI_EXPORT void TF_SetAttrTensorShapeProto(TF_OperationDescription *desc, const char *attr_name, const void *proto,
                                               size_t proto_len, TF_Status *status);
TF_CAPI_EXPORT void TF_SetAttrTensorShapeProtoList(TF_OperationDescription *desc, const char *attr_name,
                                                   const void *const *protos, const size_t *proto_lens, int num_shapes,
                                                   TF_Status *status);
/* The tensors are copied. */
TF_CAPI_EXPORT void TF_SetAttrTensor(TF_OperationDescription *desc, const char *attr_name, TF_Tensor *value,
                                     TF_Status *status);
TF_CAPI_EXPORT void TF_SetAttrTensorList(TF_OperationDescription *desc, const char *attr_name, TF_Tensor *const *values,
                                         int num_values, TF_Status *status);
TF_CAPI_EXPORT void TF_SetAttrFuncName(TF_OperationDescription *desc, const char *attr_name, const char *value,
                                       size_t length);
/* In the body of a function: takes the value of the function's attribute named placeholder. */
TF_CAPI_EXPORT void TF_SetAttrPlaceholder(TF_OperationDescription *desc, const char *attr_name,
                                          const char *placeholder);
/* Any value, as an AttrValue. */
TF_CAPI_EXPORT void TF_SetAttrValueProto(TF_OperationDescription *desc, const char *attr_name, const void *proto,
                                         size_t proto_len, TF_Status *status);

/* ---- Inspecting an operation ---- */

TF_CAPI_EXPORT const char *TF_OperationName(TF_Operation *oper);
TF_CAPI_EXPORT const char *TF_OperationOpType(TF_Operation *oper);
TF_CAPI_EXPORT const char *TF_OperationDevice(TF_Operation *oper);
TF_CAPI_EXPORT void TF_OperationToNodeDef(TF_Operation *oper, TF_Buffer *output_node_def, TF_Status *status);

TF_CAPI_EXPORT int TF_OperationNumInputs(TF_Operation *oper);
TF_CAPI_EXPORT TF_DataType TF_OperationInputType(TF_Input oper_in);
/* The output that an input reads. */
TF_CAPI_EXPORT TF_Output TF_OperationInput(TF_Input oper_in);
TF_CAPI_EXPORT void TF_OperationAllInputs(TF_Operation *oper, TF_Output *inputs, int max_inputs);
/* How many tensors the op's argument of that name stands for. */
TF_CAPI_EXPORT int TF_OperationInputListLength(TF_Operation *oper, const char *arg_name, TF_Status *status);

TF_CAPI_EXPORT int TF_OperationNumOutputs(TF_Operation *oper);
TF_CAPI_EXPORT TF_DataType TF_OperationOutputType(TF_Output oper_out);
TF_CAPI_EXPORT int TF_OperationOutputListLength(TF_Operation *oper, const char *arg_name, TF_Status *status);

/* The functions that fill an array write at most max entries, and return how many there are in all. */
TF_CAPI_EXPORT int TF_OperationOutputNumConsumers(TF_Output oper_out);
TF_CAPI_EXPORT int TF_OperationOutputConsumers(TF_Output oper_out, TF_Input *consumers, int max_consumers);
TF_CAPI_EXPORT int TF_OperationNumControlInputs(TF_Operation *oper);
TF_CAPI_EXPORT int TF_OperationGetControlInputs(TF_Operation *oper, TF_Operation **control_inputs,
                                                int max_control_inputs);
TF_CAPI_EXPORT int TF_OperationNumControlOutputs(TF_Operation *oper);
TF_CAPI_EXPORT int TF_OperationGetControlOutputs(TF_Operation *oper, TF_Operation **control_outputs,
                                                 int max_control_outputs);

typedef struct TF_AttrMetadata {
    unsigned char is_list;
    int64_t list_size;  /* -1 unless is_list. */
    TF_AttrType type;   /* Of the elements, for a list. */
    int64_t total_size; /* The bytes of all strings, or the dimensions of all shapes; otherwise -1. */
} TF_AttrMetadata;

TF_CAPI_EXPORT int TF_OperationGetNumAttrs(TF_Operation *oper);
TF_CAPI_EXPORT int TF_OperationGetAttrNameLength(TF_Operation *oper, int i);
/* Writes the name without a final NUL. */
TF_CAPI_EXPORT void TF_OperationGetAttrName(TF_Operation *oper, int i, char *output, TF_Status *status);
/* Tells which getter fits an attribute, and how much room it needs. */
TF_CAPI_EXPORT TF_AttrMetadata TF_OperationGetAttrMetadata(TF_Operation *oper, const char *attr_name,
                                                           TF_Status *status);

TF_CAPI_EXPORT void TF_OperationGetAttrString(TF_Operation *oper, const char *attr_name, void *value, size_t max_length,
                                              TF_Status *status);
/* The bytes go into storage, and values point at them. */
TF_CAPI_EXPORT void TF_OperationGetAttrStringList(TF_Operation *oper, const char *attr_name, void **values,
                                                  size_t *lengths, int max_values, void *storage, size_t storage_size,
                                                  TF_Status *status);
TF_CAPI_EXPORT void TF_OperationGetAttrInt(TF_Operation *oper, const char *attr_name, int64_t *value,
                                           TF_Status *status);
TF_CAPI_EXPORT void TF_OperationGetAttrIntList(TF_Operation *oper, const char *attr_name, int64_t *values,
                                               int max_values, TF_Status *status);
TF_CAPI_EXPORT void TF_OperationGetAttrFloat(TF_Operation *oper, const char *attr_name, float *value,
                                             TF_Status *status);
TF_CAPI_EXPORT void TF_OperationGetAttrFloatList(TF_Operation *oper, const char *attr_name, float *values,
                                                 int max_values, TF_Status *status);
TF_CAPI_EXPORT void TF_OperationGetAttrBool(TF_Operation *oper, const char *attr_name, unsigned char *value,
                                            TF_Status *status);
TF_CAPI_EXPORT void TF_OperationGetAttrBoolList(TF_Operation *oper, const char *attr_name, unsigned char *values,
                                                int max_values, TF_Status *status);
TF_CAPI_EXPORT void TF_OperationGetAttrType(TF_Operation *oper, const char *attr_name, TF_DataType *value,
                                            TF_Status *status);
TF_CAPI_EXPORT void TF_OperationGetAttrTypeList(TF_Operation *oper, const char *attr_name, TF_DataType *values,
                                                int max_values, TF_Status *status);
TF_CAPI_EXPORT void TF_OperationGetAttrShape(TF_Operation *oper, const char *attr_name, int64_t *value, int num_dims,
                                             TF_Status *status);
/* The dimensions go into storage, and dims point at them. */
TF_CAPI_EXPORT void TF_OperationGetAttrShapeList(TF_Operation *oper, const char *attr_name, int64_t **dims,
                                                 int *num_dims, int num_shapes, int64_t *storage, int storage_size,
                                                 TF_Status *status);
TF_CAPI_EXPORT void TF_OperationGetAttrTensorShapeProto(TF_Operation *oper, const char *attr_name, TF_Buffer *value,
                                                        TF_Status *status);
/* The caller owns the buffers and tensors that these three make. */
TF_CAPI_EXPORT void TF_OperationGetAttrTensorShapeProtoList(TF_Operation *oper, const char *attr_name,
                                                            TF_Buffer **values, int max_values, TF_Status *status);
TF_CAPI_EXPORT void TF_OperationGetAttrTensor(TF_Operation *oper, const char *attr_name, TF_Tensor **value,
                                              TF_Status *status);
TF_CAPI_EXPORT void TF_OperationGetAttrTensorList(TF_Operation *oper, const char *attr_name, TF_Tensor **values,
                                                  int max_values, TF_Status *status);
TF_CAPI_EXPORT void TF_OperationGetAttrValueProto(TF_Operation *oper, const char *attr_name,
                                                  TF_Buffer *output_attr_value, TF_Status *status);

/* ---- Changing a finished operation. Do so before any session runs it. ---- */

TF_CAPI_EXPORT void TF_UpdateEdge(TF_Graph *graph, TF_Output new_src, TF_Input dst, TF_Status *status);
TF_CAPI_EXPORT void TF_AddOperationControlInput(TF_Graph *graph, TF_Operation *op, TF_Operation *input);
TF_CAPI_EXPORT void TF_RemoveAllControlInputs(TF_Graph *graph, TF_Operation *op);
/* Appends an input to a While or StatelessWhile. */
TF_CAPI_EXPORT void TF_AddWhileInputHack(TF_Graph *graph, TF_Output new_src, TF_Operation *dst, TF_Status *status);
TF_CAPI_EXPORT void TF_SetAttr(TF_Graph *graph, TF_Operation *op, const char *attr_name, TF_Buffer *attr_value_proto,
                               TF_Status *status);
TF_CAPI_EXPORT void TF_ClearAttr(TF_Graph *graph, TF_Operation *op, const char *attr_name, TF_Status *status);
TF_CAPI_EXPORT void TF_SetRequestedDevice(TF_Graph *graph, TF_Operation *op, const char *device);
TF_CAPI_EXPORT void TF_SetFullType(TF_Graph *graph, TF_Operation *op, const TF_Buffer *full_type_proto);
TF_CAPI_EXPORT void TF_SetRequireShapeInferenceFns(TF_Graph *graph, bool require);

/* What a resource or variant output refers to, as a HandleData proto; NULL if that is unknown. */
TF_CAPI_EXPORT TF_Buffer *TF_GetHandleShapeAndType(TF_Graph *graph, TF_Output output);
TF_CAPI_EXPORT void TF_SetHandleShapeAndType(TF_Graph *graph, TF_Output output, const void *proto, size_t proto_len,
                                             TF_Status *status);

/* ---- Importing a GraphDef ---- */

typedef struct TF_ImportGraphDefOptions TF_ImportGraphDefOptions;
typedef struct TF_ImportGraphDefResults TF_ImportGraphDefResults;

TF_CAPI_EXPORT TF_ImportGraphDefOptions *TF_NewImportGraphDefOptions(void);
TF_CAPI_EXPORT void TF_DeleteImportGraphDefOptions(TF_ImportGraphDefOptions *opts);
/* Imported nodes are named prefix/name. */
TF_CAPI_EXPORT void TF_ImportGraphDefOptionsSetPrefix(TF_ImportGraphDefOptions *opts, const char *prefix);
TF_CAPI_EXPORT void TF_ImportGraphDefOptionsSetDefaultDevice(TF_ImportGraphDefOptions *opts, const char *device);
/* A name or prefix that the graph already uses gets a number, where it would otherwise be an error. */
TF_CAPI_EXPORT void TF_ImportGraphDefOptionsSetUniquifyNames(TF_ImportGraphDefOptions *opts,
                                                             unsigned char uniquify_names);
TF_CAPI_EXPORT void TF_ImportGraphDefOptionsSetUniquifyPrefix(TF_ImportGraphDefOptions *opts,
                                                              unsigned char uniquify_prefix);
/* Imported nodes that would read src_name read dst, which is already in the graph. */
TF_CAPI_EXPORT void TF_ImportGraphDefOptionsAddInputMapping(TF_ImportGraphDefOptions *opts, const char *src_name,
                                                            int src_index, TF_Output dst);
TF_CAPI_EXPORT void TF_ImportGraphDefOptionsRemapControlDependency(TF_ImportGraphDefOptions *opts, const char *src_name,
                                                                   TF_Operation *dst);
/* Everything imported will run after oper. */
TF_CAPI_EXPORT void TF_ImportGraphDefOptionsAddControlDependency(TF_ImportGraphDefOptions *opts, TF_Operation *oper);
/* These ask, by the names in the GraphDef, for what the results should hold. */
TF_CAPI_EXPORT void TF_ImportGraphDefOptionsAddReturnOutput(TF_ImportGraphDefOptions *opts, const char *oper_name,
                                                            int index);
TF_CAPI_EXPORT void TF_ImportGraphDefOptionsAddReturnOperation(TF_ImportGraphDefOptions *opts, const char *oper_name);
TF_CAPI_EXPORT int TF_ImportGraphDefOptionsNumReturnOutputs(const TF_ImportGraphDefOptions *opts);
TF_CAPI_EXPORT int TF_ImportGraphDefOptionsNumReturnOperations(const TF_ImportGraphDefOptions *opts);

/* A failed import leaves the graph as it was. */
TF_CAPI_EXPORT void TF_GraphImportGraphDef(TF_Graph *graph, const TF_Buffer *graph_def,
                                           const TF_ImportGraphDefOptions *options, TF_Status *status);
TF_CAPI_EXPORT void TF_GraphImportGraphDefWithReturnOutputs(TF_Graph *graph, const TF_Buffer *graph_def,
                                                            const TF_ImportGraphDefOptions *options,
                                                            TF_Output *return_outputs, int num_return_outputs,
                                                            TF_Status *status);
TF_CAPI_EXPORT TF_ImportGraphDefResults *TF_GraphImportGraphDefWithResults(TF_Graph *graph, const TF_Buffer *graph_def,
                                                                           const TF_ImportGraphDefOptions *options,
                                                                           TF_Status *status);
/* Takes a C++ object in place of bytes, and so is not supported. */
TF_CAPI_EXPORT TF_ImportGraphDefResults *
TF_GraphImportGraphDefWithResultsNoSerialization(TF_Graph *graph, const TF_Buffer *graph_def,
                                                 const TF_ImportGraphDefOptions *options, TF_Status *status);

/* The arrays belong to the results. */
TF_CAPI_EXPORT void TF_ImportGraphDefResultsReturnOutputs(TF_ImportGraphDefResults *results, int *num_outputs,
                                                          TF_Output **outputs);
TF_CAPI_EXPORT void TF_ImportGraphDefResultsReturnOperations(TF_ImportGraphDefResults *results, int *num_opers,
                                                             TF_Operation ***opers);
/* The input mappings whose source the GraphDef does not have. */
TF_CAPI_EXPORT void TF_ImportGraphDefResultsMissingUnusedInputMappings(TF_ImportGraphDefResults *results,
                                                                       int *num_missing_unused_input_mappings,
                                                                       const char ***src_names, int **src_indexes);
TF_CAPI_EXPORT void TF_DeleteImportGraphDefResults(TF_ImportGraphDefResults *results);

/* ---- Functions ---- */

typedef struct TF_Function TF_Function;
/* There are no options: pass NULL. */
typedef struct TF_FunctionOptions TF_FunctionOptions;

/* Makes a function of opers, or, with num_opers -1, of all operations but those of the inputs. output_names and
 * description may be NULL. */
TF_CAPI_EXPORT TF_Function *TF_GraphToFunction(const TF_Graph *fn_body, const char *fn_name,
                                               unsigned char append_hash_to_fn_name, int num_opers,
                                               const TF_Operation *const *opers, int ninputs, const TF_Output *inputs,
                                               int noutputs, const TF_Output *outputs, const char *const *output_names,
                                               const TF_FunctionOptions *opts, const char *description,
                                               TF_Status *status);
/* The same, with operations that every call must run. */
TF_CAPI_EXPORT TF_Function *TF_GraphToFunctionWithControlOutputs(
    const TF_Graph *fn_body, const char *fn_name, unsigned char append_hash_to_fn_name, int num_opers,
    const TF_Operation *const *opers, int ninputs, const TF_Output *inputs, int noutputs, const TF_Output *outputs,
    const char *const *output_names, int ncontrol_outputs, const TF_Operation *const *control_outputs,
    const char *const *control_output_names, const TF_FunctionOptions *opts, const char *description,
    TF_Status *status);
TF_CAPI_EXPORT TF_Function *TF_FunctionImportFunctionDef(const void *proto, size_t proto_len, TF_Status *status);
TF_CAPI_EXPORT void TF_DeleteFunction(TF_Function *func);

TF_CAPI_EXPORT const char *TF_FunctionName(TF_Function *func);
TF_CAPI_EXPORT void TF_FunctionToFunctionDef(TF_Function *func, TF_Buffer *output_func_def, TF_Status *status);
TF_CAPI_EXPORT void TF_FunctionSetAttrValueProto(TF_Function *func, const char *attr_name, const void *proto,
                                                 size_t proto_len, TF_Status *status);
TF_CAPI_EXPORT void TF_FunctionGetAttrValueProto(TF_Function *func, const char *attr_name, TF_Buffer *output_attr_value,
                                                 TF_Status *status);

/* Makes the function's name usable as an op type in g. grad may be NULL. Adding the same function twice is harmless. */
TF_CAPI_EXPORT void TF_GraphCopyFunction(TF_Graph *g, const TF_Function *func, const TF_Function *grad,
                                         TF_Status *status);
TF_CAPI_EXPORT int TF_GraphNumFunctions(TF_Graph *g);
/* Returns how many functions it wrote. The caller owns them. */
TF_CAPI_EXPORT int TF_GraphGetFunctions(TF_Graph *g, TF_Function **funcs, int max_func, TF_Status *status);

/* ---- Loops and gradients ---- */

/* A loop under construction. Build the condition and the body in their own graphs, from their inputs; set cond_output,
 * body_outputs and name; then finish or abort it. */
typedef struct TF_WhileParams {
    const int ninputs;
    TF_Graph *const cond_graph;
    const TF_Output *const cond_inputs;
    TF_Output cond_output; /* A boolean scalar. */
    TF_Graph *const body_graph;
    const TF_Output *const body_inputs;
    TF_Output *const body_outputs;
    const char *name; /* The prefix of the loop's nodes. */
} TF_WhileParams;

/* inputs are the first values of the loop variables. */
TF_CAPI_EXPORT TF_WhileParams TF_NewWhile(TF_Graph *g, TF_Output *inputs, int ninputs, TF_Status *status);
/* Writes the last values of the loop variables to outputs. Frees what params holds, even on failure. */
TF_CAPI_EXPORT void TF_FinishWhile(const TF_WhileParams *params, TF_Status *status, TF_Output *outputs);
TF_CAPI_EXPORT void TF_AbortWhile(const TF_WhileParams *params);

/* Adds nodes for the derivative of the sum of y by each x, and writes them to dy. dx weights each y; NULL means ones.
 */
TF_CAPI_EXPORT void TF_AddGradients(TF_Graph *g, TF_Output *y, int ny, TF_Output *x, int nx, TF_Output *dx,
                                    TF_Status *status, TF_Output *dy);
/* The same, with the new nodes under a prefix that the graph does not use yet; NULL picks one. */
TF_CAPI_EXPORT void TF_AddGradientsWithPrefix(TF_Graph *g, const char *prefix, TF_Output *y, int ny, TF_Output *x,
                                              int nx, TF_Output *dx, TF_Status *status, TF_Output *dy);

/* ---- Sessions ---- */

typedef struct TF_SessionOptions TF_SessionOptions;
/* Runs a graph, and holds its variables and other state. */
typedef struct TF_Session TF_Session;

TF_CAPI_EXPORT TF_SessionOptions *TF_NewSessionOptions(void);
TF_CAPI_EXPORT void TF_DeleteSessionOptions(TF_SessionOptions *options);
/* Only the empty target, which means this process, can be opened. */
TF_CAPI_EXPORT void TF_SetTarget(TF_SessionOptions *options, const char *target);
/* A ConfigProto, which replaces any earlier one. */
TF_CAPI_EXPORT void TF_SetConfig(TF_SessionOptions *options, const void *proto, size_t proto_len, TF_Status *status);

/* The graph may go on growing afterwards. */
TF_CAPI_EXPORT TF_Session *TF_NewSession(TF_Graph *graph, const TF_SessionOptions *opts, TF_Status *status);
/* Loads the meta graph with these tags into graph, which must be empty, and restores its variables. run_options and
 * meta_graph_def may be NULL. */
TF_CAPI_EXPORT TF_Session *TF_LoadSessionFromSavedModel(const TF_SessionOptions *session_options,
                                                        const TF_Buffer *run_options, const char *export_dir,
                                                        const char *const *tags, int tags_len, TF_Graph *graph,
                                                        TF_Buffer *meta_graph_def, TF_Status *status);
/* Later runs fail with TF_CANCELLED. */
TF_CAPI_EXPORT void TF_CloseSession(TF_Session *session, TF_Status *status);
TF_CAPI_EXPORT void TF_DeleteSession(TF_Session *session, TF_Status *status);
/* Never needed: each run sees the graph as it then is. */
TF_CAPI_EXPORT void TF_ExtendSession(TF_Session *session, TF_Status *status);

/* Feeds the inputs, runs the targets, and computes the outputs, which the caller owns. On failure they are all NULL.
 * run_options and run_metadata may be NULL. A run that succeeds fills run_metadata, which must be empty, with a
 * RunMetadata. That has the time of each step if the options set a trace level. */
TF_CAPI_EXPORT void TF_SessionRun(TF_Session *session, const TF_Buffer *run_options, const TF_Output *inputs,
                                  TF_Tensor *const *input_values, int ninputs, const TF_Output *outputs,
                                  TF_Tensor **output_values, int noutputs, const TF_Operation *const *target_opers,
                                  int ntargets, TF_Buffer *run_metadata, TF_Status *status);

/* One run in instalments: declare all its feeds, fetches and targets, then give and take each of them once. */
TF_CAPI_EXPORT void TF_SessionPRunSetup(TF_Session *session, const TF_Output *inputs, int ninputs,
                                        const TF_Output *outputs, int noutputs, const TF_Operation *const *target_opers,
                                        int ntargets, const char **handle, TF_Status *status);
TF_CAPI_EXPORT void TF_SessionPRun(TF_Session *session, const char *handle, const TF_Output *inputs,
                                   TF_Tensor *const *input_values, int ninputs, const TF_Output *outputs,
                                   TF_Tensor **output_values, int noutputs, const TF_Operation *const *target_opers,
                                   int ntargets, TF_Status *status);
TF_CAPI_EXPORT void TF_DeletePRunHandle(const char *handle);

/* ---- The older session, which owns its graph and knows tensors by name ---- */

typedef struct TF_DeprecatedSession TF_DeprecatedSession;

TF_CAPI_EXPORT TF_DeprecatedSession *TF_NewDeprecatedSession(const TF_SessionOptions *opt, TF_Status *status);
TF_CAPI_EXPORT void TF_CloseDeprecatedSession(TF_DeprecatedSession *session, TF_Status *status);
TF_CAPI_EXPORT void TF_DeleteDeprecatedSession(TF_DeprecatedSession *session, TF_Status *status);
/* Adds the nodes of a GraphDef. */
TF_CAPI_EXPORT void TF_ExtendGraph(TF_DeprecatedSession *session, const void *proto, size_t proto_len,
                                   TF_Status *status);
TF_CAPI_EXPORT void TF_Run(TF_DeprecatedSession *session, const TF_Buffer *run_options, const char **input_names,
                           TF_Tensor **inputs, int ninputs, const char **output_names, TF_Tensor **outputs,
                           int noutputs, const char **target_oper_names, int ntargets, TF_Buffer *run_metadata,
                           TF_Status *status);
TF_CAPI_EXPORT void TF_PRunSetup(TF_DeprecatedSession *session, const char **input_names, int ninputs,
                                 const char **output_names, int noutputs, const char **target_oper_names, int ntargets,
                                 const char **handle, TF_Status *status);
TF_CAPI_EXPORT void TF_PRun(TF_DeprecatedSession *session, const char *handle, const char **input_names,
                            TF_Tensor **inputs, int ninputs, const char **output_names, TF_Tensor **outputs,
                            int noutputs, const char **target_oper_names, int ntargets, TF_Status *status);
/* Clears state that sessions share through a server, and so is not supported. */
TF_CAPI_EXPORT void TF_Reset(const TF_SessionOptions *opt, const char **containers, int ncontainers, TF_Status *status);

/* ---- Devices. There is one: the CPU. ---- */

typedef struct TF_DeviceList TF_DeviceList;

TF_CAPI_EXPORT TF_DeviceList *TF_SessionListDevices(TF_Session *session, TF_Status *status);
TF_CAPI_EXPORT TF_DeviceList *TF_DeprecatedSessionListDevices(TF_DeprecatedSession *session, TF_Status *status);
TF_CAPI_EXPORT void TF_DeleteDeviceList(TF_DeviceList *list);
TF_CAPI_EXPORT int TF_DeviceListCount(const TF_DeviceList *list);
TF_CAPI_EXPORT const char *TF_DeviceListName(const TF_DeviceList *list, int index, TF_Status *status);
TF_CAPI_EXPORT const char *TF_DeviceListType(const TF_DeviceList *list, int index, TF_Status *status);
TF_CAPI_EXPORT int64_t TF_DeviceListMemoryBytes(const TF_DeviceList *list, int index, TF_Status *status);
TF_CAPI_EXPORT uint64_t TF_DeviceListIncarnation(const TF_DeviceList *list, int index, TF_Status *status);

/* ---- The ops that the library knows. The caller owns the buffers. ---- */

/* An OpList of every op that a graph may hold. */
TF_CAPI_EXPORT TF_Buffer *TF_GetAllOpList(void);
/* KernelLists of the ops that can also run. */
TF_CAPI_EXPORT TF_Buffer *TF_GetAllRegisteredKernels(TF_Status *status);
TF_CAPI_EXPORT TF_Buffer *TF_GetRegisteredKernelsForOp(const char *name, TF_Status *status);

/* How ops should appear in a generated binding. */
typedef struct TF_ApiDefMap TF_ApiDefMap;

TF_CAPI_EXPORT TF_ApiDefMap *TF_NewApiDefMap(TF_Buffer *op_list_buffer, TF_Status *status);
TF_CAPI_EXPORT void TF_DeleteApiDefMap(TF_ApiDefMap *apimap);
/* Overrides entries with ApiDefs in text format. Must come before the first TF_ApiDefMapGet. */
TF_CAPI_EXPORT void TF_ApiDefMapPut(TF_ApiDefMap *api_def_map, const char *text, size_t text_len, TF_Status *status);
TF_CAPI_EXPORT TF_Buffer *TF_ApiDefMapGet(TF_ApiDefMap *api_def_map, const char *name, size_t name_len,
                                          TF_Status *status);

/* Asks for the library's log messages. */
TF_CAPI_EXPORT void TF_RegisterLogListener(void (*listener)(const char *));

/* ---- Plug-ins ---- */

typedef struct TF_Library TF_Library;

/* Loads a shared library whose constructors register ops through ops.h and kernels.h. It is never unloaded. */
TF_CAPI_EXPORT TF_Library *TF_LoadLibrary(const char *library_filename, TF_Status *status);
/* An OpList of the ops that it defined. The bytes are not the caller's to free. */
TF_CAPI_EXPORT TF_Buffer TF_GetOpList(TF_Library *lib_handle);
TF_CAPI_EXPORT void TF_DeleteLibraryHandle(TF_Library *lib_handle);

/* ---- File systems and servers. These link, and fail with TF_UNIMPLEMENTED. ---- */

typedef struct TF_Server TF_Server;

TF_CAPI_EXPORT void TF_RegisterFilesystemPlugin(const char *plugin_filename, TF_Status *status);

TF_CAPI_EXPORT TF_Server *TF_NewServer(const void *proto, size_t proto_len, TF_Status *status);
TF_CAPI_EXPORT void TF_ServerStart(TF_Server *server, TF_Status *status);
TF_CAPI_EXPORT void TF_ServerStop(TF_Server *server, TF_Status *status);
TF_CAPI_EXPORT void TF_ServerJoin(TF_Server *server, TF_Status *status);
TF_CAPI_EXPORT const char *TF_ServerTarget(TF_Server *server);
TF_CAPI_EXPORT void TF_DeleteServer(TF_Server *server);

#ifdef __cplusplus
}
#endif

#endif
