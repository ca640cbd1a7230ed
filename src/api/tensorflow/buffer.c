/* TF_Buffer. */
#include "api/handles.h"

static void free_data(void *data, size_t length) {
    (void)length;
    tfc_free(data);
}

TF_Buffer *TF_NewBuffer(void) {
    return tfc_calloc(1, sizeof(TF_Buffer));
}

TF_Buffer *TF_NewBufferFromString(const void *proto, size_t proto_len) {
    tfc_bytes bytes = tfc_api_bytes(proto, proto_len);
    TF_Buffer *buffer = TF_NewBuffer();
    void *copy = buffer ? tfc_malloc(bytes.size) : NULL;
    if (!copy) {
        tfc_free(buffer);
        return NULL;
    }
    *buffer = (TF_Buffer){memcpy(copy, bytes.data, bytes.size), bytes.size, free_data};
    return buffer;
}

void TF_DeleteBuffer(TF_Buffer *buffer) {
    if (buffer && buffer->data_deallocator)
        buffer->data_deallocator((void *)buffer->data, buffer->length);
    tfc_free(buffer);
}

TF_Buffer TF_GetBuffer(TF_Buffer *buffer) {
    return buffer ? *buffer : (TF_Buffer){0};
}

TF_Code tfc_fill_buffer(TF_Code code, tfc_text *text, TF_Buffer *buffer, TF_Status *status) {
    if (code == TF_OK && (!buffer || buffer->data))
        code = tfc_fail(status, TF_INVALID_ARGUMENT, "the buffer for the result must be an empty one");
    if (code != TF_OK) {
        tfc_text_free(text);
        return code;
    }
    tfc_text_append(text, "", 0);
    size_t size = text->size;
    char *data = tfc_text_take(text);
    if (!data)
        return tfc_out_of_memory(status);
    *buffer = (TF_Buffer){data, size, free_data};
    return TF_OK;
}

TF_Buffer *tfc_new_buffer(TF_Code code, tfc_text *text, TF_Status *status) {
    TF_Buffer *buffer = TF_NewBuffer();
    if (code == TF_OK && !buffer)
        code = tfc_out_of_memory(status);
    if (tfc_fill_buffer(code, text, buffer, status) == TF_OK)
        return buffer;
    tfc_free(buffer);
    return NULL;
}
