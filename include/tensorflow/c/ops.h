/* Defining an op at run time: its signature, and a function that works out the shapes of its outputs. kernels.h gives
 * it a way to run. */
#ifndef TENSORFLOW_C_OPS_H_
#define TENSORFLOW_C_OPS_H_

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

#include "tensorflow/c/c_api_macros.h"
#include "tensorflow/c/tf_datatype.h"
#include "tensorflow/c/tf_status.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct TF_OpDefinitionBuilder TF_OpDefinitionBuilder;
typedef struct TF_ShapeInferenceContext TF_ShapeInferenceContext;
typedef struct TF_ShapeHandle TF_ShapeHandle;
typedef struct TF_DimensionHandle TF_DimensionHandle;

/* ---- Signatures. The builder copies every string, and registering it reports any mistake. ---- */

/* A name starts with a capital letter, and may have parts, as "Audio>Resample" has. */
TF_CAPI_EXPORT TF_OpDefinitionBuilder *TF_NewOpDefinitionBuilder(const char *op_name);
/* Adds the op for the rest of the process's life, and deletes the builder whatever the outcome. */
TF_CAPI_EXPORT void TF_RegisterOpDefinition(TF_OpDefinitionBuilder *builder, TF_Status *status);
TF_CAPI_EXPORT void TF_DeleteOpDefinitionBuilder(TF_OpDefinitionBuilder *builder);

/* As in "T: {float, double} = DT_FLOAT", "N: int >= 2", "mode: {'sum', 'max'}" or "sizes: list(int) = [1, 2]". */
TF_CAPI_EXPORT void TF_OpDefinitionBuilderAddAttr(TF_OpDefinitionBuilder *builder, const char *attr_spec);
/* As in "x: float", "x: T" or "parts: N * T". */
TF_CAPI_EXPORT void TF_OpDefinitionBuilderAddInput(TF_OpDefinitionBuilder *builder, const char *input_spec);
TF_CAPI_EXPORT void TF_OpDefinitionBuilderAddOutput(TF_OpDefinitionBuilder *builder, const char *output_spec);

/* A call of a function runs its stateful ops even if nothing uses their outputs. */
TF_CAPI_EXPORT void TF_OpDefinitionBuilderSetIsStateful(TF_OpDefinitionBuilder *builder, bool is_stateful);
/* These three are recorded in the signature, and change nothing else. */
TF_CAPI_EXPORT void TF_OpDefinitionBuilderSetIsCommutative(TF_OpDefinitionBuilder *builder, bool is_commutative);
TF_CAPI_EXPORT void TF_OpDefinitionBuilderSetIsAggregate(TF_OpDefinitionBuilder *builder, bool is_aggregate);
TF_CAPI_EXPORT void TF_OpDefinitionBuilderSetAllowsUninitializedInput(TF_OpDefinitionBuilder *builder,
                                                                      bool allows_uninitialized_input);
/* A GraphDef of this version or a later one may not use the op. */
TF_CAPI_EXPORT void TF_OpDefinitionBuilderDeprecated(TF_OpDefinitionBuilder *builder, int version,
                                                     const char *explanation);
/* Without one, the shapes of the outputs are unknown until the kernel has run. */
TF_CAPI_EXPORT void TF_OpDefinitionBuilderSetShapeInferenceFunction(
    TF_OpDefinitionBuilder *builder, void (*shape_inference_func)(TF_ShapeInferenceContext *ctx, TF_Status *status));

/* ---- For shape functions. The caller deletes each handle, and what one holds is good until the function returns. ----
 */

TF_CAPI_EXPORT TF_ShapeHandle *TF_NewShapeHandle(void);
TF_CAPI_EXPORT TF_ShapeHandle *TF_ShapeInferenceContextScalar(TF_ShapeInferenceContext *ctx);
TF_CAPI_EXPORT TF_ShapeHandle *TF_ShapeInferenceContextVectorFromSize(TF_ShapeInferenceContext *ctx, size_t size);
TF_CAPI_EXPORT void TF_DeleteShapeHandle(TF_ShapeHandle *handle);

TF_CAPI_EXPORT int64_t TF_ShapeInferenceContextNumInputs(TF_ShapeInferenceContext *ctx);
TF_CAPI_EXPORT void TF_ShapeInferenceContextGetInput(TF_ShapeInferenceContext *ctx, int i, TF_ShapeHandle *handle,
                                                     TF_Status *status);
TF_CAPI_EXPORT void TF_ShapeInferenceContext_GetAttrType(TF_ShapeInferenceContext *ctx, const char *attr_name,
                                                         TF_DataType *val, TF_Status *status);
TF_CAPI_EXPORT void TF_ShapeInferenceContextSetOutput(TF_ShapeInferenceContext *ctx, int i, TF_ShapeHandle *handle,
                                                      TF_Status *status);
/* Of every output. */
TF_CAPI_EXPORT void TF_ShapeInferenceContextSetUnknownShape(TF_ShapeInferenceContext *ctx, TF_Status *status);

TF_CAPI_EXPORT int TF_ShapeInferenceContextRankKnown(TF_ShapeInferenceContext *ctx, TF_ShapeHandle *handle);
/* -1 if it is unknown. */
TF_CAPI_EXPORT int64_t TF_ShapeInferenceContextRank(TF_ShapeInferenceContext *ctx, TF_ShapeHandle *handle);
/* Each fails if the shape cannot have such a rank, and otherwise gives the shape with what that adds. */
TF_CAPI_EXPORT void TF_ShapeInferenceContextWithRank(TF_ShapeInferenceContext *ctx, TF_ShapeHandle *handle,
                                                     int64_t rank, TF_ShapeHandle *result, TF_Status *status);
TF_CAPI_EXPORT void TF_ShapeInferenceContextWithRankAtLeast(TF_ShapeInferenceContext *ctx, TF_ShapeHandle *handle,
                                                            int64_t rank, TF_ShapeHandle *result, TF_Status *status);
TF_CAPI_EXPORT void TF_ShapeInferenceContextWithRankAtMost(TF_ShapeInferenceContext *ctx, TF_ShapeHandle *handle,
                                                           int64_t rank, TF_ShapeHandle *result, TF_Status *status);
/* Dimensions [start, end). A negative position counts from the end, and one past the rank stands for the rank. */
TF_CAPI_EXPORT void TF_ShapeInferenceContextSubshape(TF_ShapeInferenceContext *ctx, TF_ShapeHandle *shape_handle,
                                                     int64_t start, int64_t end, TF_ShapeHandle *result,
                                                     TF_Status *status);
TF_CAPI_EXPORT void TF_ShapeInferenceContextConcatenateShapes(TF_ShapeInferenceContext *ctx, TF_ShapeHandle *first,
                                                              TF_ShapeHandle *second, TF_ShapeHandle *result,
                                                              TF_Status *status);

TF_CAPI_EXPORT TF_DimensionHandle *TF_NewDimensionHandle(void);
TF_CAPI_EXPORT void TF_DeleteDimensionHandle(TF_DimensionHandle *handle);
/* A negative position counts from the end. A dimension that the shape lacks is unknown. */
TF_CAPI_EXPORT void TF_ShapeInferenceContextDim(TF_ShapeInferenceContext *ctx, TF_ShapeHandle *shape_handle, int64_t i,
                                                TF_DimensionHandle *result);
TF_CAPI_EXPORT int TF_DimensionHandleValueKnown(TF_DimensionHandle *dim_handle);
/* -1 if it is unknown. */
TF_CAPI_EXPORT int64_t TF_DimensionHandleValue(TF_DimensionHandle *dim_handle);

#ifdef __cplusplus
}
#endif

#endif
