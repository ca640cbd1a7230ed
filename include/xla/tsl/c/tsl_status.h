/* TF_Status under its other name. The tags of the types are part of C++ clients' symbol names. */
#ifndef XLA_TSL_C_TSL_STATUS_H_
#define XLA_TSL_C_TSL_STATUS_H_

#include "tensorflow/c/c_api_macros.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct TSL_Status TSL_Status;

typedef enum TSL_Code {
    TSL_OK = 0,
    TSL_CANCELLED = 1,
    TSL_UNKNOWN = 2,
    TSL_INVALID_ARGUMENT = 3,
    TSL_DEADLINE_EXCEEDED = 4,
    TSL_NOT_FOUND = 5,
    TSL_ALREADY_EXISTS = 6,
    TSL_PERMISSION_DENIED = 7,
    TSL_RESOURCE_EXHAUSTED = 8,
    TSL_FAILED_PRECONDITION = 9,
    TSL_ABORTED = 10,
    TSL_OUT_OF_RANGE = 11,
    TSL_UNIMPLEMENTED = 12,
    TSL_INTERNAL = 13,
    TSL_UNAVAILABLE = 14,
    TSL_DATA_LOSS = 15,
    TSL_UNAUTHENTICATED = 16,
} TSL_Code;

typedef void (*TSL_PayloadVisitor)(const char *key, const char *value, void *capture);

/* Each is the function of tf_status.h that has TF_ in place of TSL_. */
TF_CAPI_EXPORT TSL_Status *TSL_NewStatus(void);
TF_CAPI_EXPORT void TSL_DeleteStatus(TSL_Status *s);
TF_CAPI_EXPORT void TSL_SetStatus(TSL_Status *s, TSL_Code code, const char *msg);
TF_CAPI_EXPORT void TSL_SetStatusFromIOError(TSL_Status *s, int error_code, const char *context);
TF_CAPI_EXPORT void TSL_SetPayload(TSL_Status *s, const char *key, const char *value);
TF_CAPI_EXPORT void TSL_ForEachPayload(const TSL_Status *s, TSL_PayloadVisitor visitor, void *capture);
TF_CAPI_EXPORT TSL_Code TSL_GetCode(const TSL_Status *s);
TF_CAPI_EXPORT const char *TSL_Message(const TSL_Status *s);

#ifdef __cplusplus
}
#endif

#endif
