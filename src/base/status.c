/* Error messages. One that cannot be allocated is dropped, and the code stands. */
#include "base/status.h"

#include <errno.h>
#include <stdarg.h>
#include <string.h>

#include "base/memory/alloc.h"
#include "base/os/c_locale.h"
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

static TF_Code code_of_errno(int error) {
    static const struct {
        TF_Code code;
        int errors[16]; /* Ends with 0. */
    } kinds[] = {
        {TF_INVALID_ARGUMENT, {EINVAL, ENAMETOOLONG, E2BIG, EDOM, EFAULT, EILSEQ, ENOTSOCK, ENOTTY, ESPIPE}},
        {TF_DEADLINE_EXCEEDED, {ETIMEDOUT, ETIME}},
        {TF_NOT_FOUND, {ENOENT, ENODEV, ENXIO, ESRCH}},
        {TF_ALREADY_EXISTS, {EEXIST, EADDRNOTAVAIL, EALREADY}},
        {TF_PERMISSION_DENIED, {EPERM, EACCES, EROFS}},
        {TF_FAILED_PRECONDITION,
         {ENOTEMPTY, EISDIR, ENOTDIR, EADDRINUSE, EBADF, EBUSY, ECHILD, ENOTCONN, EPIPE, ETXTBSY}},
        {TF_RESOURCE_EXHAUSTED, {ENOSPC, EDQUOT, EMFILE, EMLINK, ENFILE, ENOBUFS, ENODATA, ENOMEM}},
        {TF_OUT_OF_RANGE, {EFBIG, EOVERFLOW, ERANGE}},
        {TF_UNIMPLEMENTED, {ENOSYS, ENOTSUP, EXDEV}},
        {TF_UNAVAILABLE,
         {EAGAIN, ECONNREFUSED, ECONNABORTED, ECONNRESET, EINTR, EHOSTUNREACH, ENETDOWN, ENETUNREACH, ENOLCK}},
        {TF_ABORTED, {EDEADLK, ESTALE}},
        {TF_CANCELLED, {ECANCELED}},
    };
    for (size_t kind = 0; kind < TFC_COUNT_OF(kinds); kind++)
        for (const int *listed = kinds[kind].errors; *listed; listed++)
            if (*listed == error)
                return kinds[kind].code;
    return TF_UNKNOWN;
}

TF_Code tfc_fail_with_errno(const char *subject, int error, TF_Status *status) {
    return tfc_fail(status, code_of_errno(error), "%s: %s", subject, tfc_describe_errno(error));
}
