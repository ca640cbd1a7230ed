/* Error messages. One that cannot be allocated is dropped, and the code stands. */
#include "base/status.h"

#include <stdarg.h>

#include "base/alloc.h"
#include "base/text.h"

void tfc_status_clear(TF_Status *status) {
    while (status->payloads) {
        tfc_payload *payload = status->payloads;
        status->payloads = payload->next;
        tfc_free(payload);
    }
    if (status->message)
        tfc_free(status->message);
    *status = (TF_Status){TF_OK};
}

const char *tfc_status_message(const TF_Status *status) {
    if (status->message)
        return status->message;
    return status->code == TF_OK ? "" : "out of memory";
}

void tfc_status_set(TF_Status *status, TF_Code code, const char *format, ...) {
    tfc_text text = {0};
    va_list arguments;
    va_start(arguments, format);
    tfc_text_vprintf(&text, format, arguments);
    va_end(arguments);
    tfc_status_clear(status);
    status->code = code;
    status->message = tfc_text_take(&text);
}

TF_Code tfc_add_context(TF_Status *status, const char *format, ...) {
    tfc_text text = {0};
    va_list arguments;
    va_start(arguments, format);
    tfc_text_vprintf(&text, format, arguments);
    va_end(arguments);
    tfc_text_printf(&text, ": %s", tfc_status_message(status));
    char *message = tfc_text_take(&text);
    if (message) {
        tfc_free(status->message);
        status->message = message;
    }
    return status->code;
}

void tfc_status_set_out_of_memory(TF_Status *status) {
    tfc_status_clear(status);
    status->code = TF_RESOURCE_EXHAUSTED;
}
