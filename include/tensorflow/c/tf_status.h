/* The outcome of a call: a code and a message. */
#ifndef TENSORFLOW_C_TF_STATUS_H_
#define TENSORFLOW_C_TF_STATUS_H_

#include "tensorflow/c/c_api_macros.h"
#include "xla/tsl/c/tsl_status.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Every function that takes a status overwrites it, so one status can serve any number of calls. */
typedef struct TSL_Status TF_Status;
typedef TSL_Code TF_Code;

#define TF_OK TSL_OK
#define TF_CANCELLED TSL_CANCELLED
#define TF_UNKNOWN TSL_UNKNOWN
#define TF_INVALID_ARGUMENT TSL_INVALID_ARGUMENT
#define TF_DEADLINE_EXCEEDED TSL_DEADLINE_EXCEEDED
#define TF_NOT_FOUND TSL_NOT_FOUND
#define TF_ALREADY_EXISTS TSL_ALREADY_EXISTS
#define TF_PERMISSION_DENIED TSL_PERMISSION_DENIED
#define TF_RESOURCE_EXHAUSTED TSL_RESOURCE_EXHAUSTED
#define TF_FAILED_PRECONDITION TSL_FAILED_PRECONDITION
#define TF_ABORTED TSL_ABORTED
#define TF_OUT_OF_RANGE TSL_OUT_OF_RANGE
#define TF_UNIMPLEMENTED TSL_UNIMPLEMENTED
#define TF_INTERNAL TSL_INTERNAL
#define TF_UNAVAILABLE TSL_UNAVAILABLE
#define TF_DATA_LOSS TSL_DATA_LOSS
#define TF_UNAUTHENTICATED TSL_UNAUTHENTICATED

#define TF_PayloadVisitor TSL_PayloadVisitor

/* A new status is TF_OK. */
TF_CAPI_EXPORT TF_Status *TF_NewStatus(void);
TF_CAPI_EXPORT void TF_DeleteStatus(TF_Status *s);

/* Copies msg, and drops any payloads. With TF_OK the message is dropped too. */
TF_CAPI_EXPORT void TF_SetStatus(TF_Status *s, TF_Code code, const char *msg);
/* Sets the code that fits an errno value, with a message that starts with context. */
TF_CAPI_EXPORT void TF_SetStatusFromIOError(TF_Status *s, int error_code, const char *context);

/* Attaches a copy of value to a failed status, replacing what key had. Does nothing to TF_OK. */
TF_CAPI_EXPORT void TF_SetPayload(TF_Status *s, const char *key, const char *value);
TF_CAPI_EXPORT void TF_ForEachPayload(const TF_Status *s, TF_PayloadVisitor visitor, void *capture);

TF_CAPI_EXPORT TF_Code TF_GetCode(const TF_Status *s);
/* Empty for TF_OK. Valid until the status next changes. */
TF_CAPI_EXPORT const char *TF_Message(const TF_Status *s);

#ifdef __cplusplus
}
#endif

#endif
