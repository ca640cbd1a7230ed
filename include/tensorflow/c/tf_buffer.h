/* A span of bytes with its owner, used to pass serialised protocol buffers. */
#ifndef TENSORFLOW_C_TF_BUFFER_H_
#define TENSORFLOW_C_TF_BUFFER_H_

#include <stddef.h>

#include "tensorflow/c/c_api_macros.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Callers may fill in the fields themselves. A buffer that is to receive a result must be empty. */
typedef struct TF_Buffer {
    const void *data;
    size_t length;
    void (*data_deallocator)(void *data, size_t length); /* May be NULL. */
} TF_Buffer;

TF_CAPI_EXPORT TF_Buffer *TF_NewBuffer(void);
/* A buffer that holds a copy of the bytes. */
TF_CAPI_EXPORT TF_Buffer *TF_NewBufferFromString(const void *proto, size_t proto_len);
/* Calls the deallocator, then frees the buffer itself. */
TF_CAPI_EXPORT void TF_DeleteBuffer(TF_Buffer *buffer);
/* Returns *buffer, for languages that cannot read through the pointer. */
TF_CAPI_EXPORT TF_Buffer TF_GetBuffer(TF_Buffer *buffer);

#ifdef __cplusplus
}
#endif

#endif
