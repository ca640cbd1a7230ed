/* The API has no object to register a listener with, so the listeners belong to the process. They need no lock. */
#include "base/log.h"

#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#include "base/limits.h"
#include "base/os/environment.h"

static _Atomic(tfc_log_listener) listeners[TFC_MAX_LOG_LISTENERS];

void tfc_log_listen(tfc_log_listener listener) {
    for (size_t i = 0; i < TFC_MAX_LOG_LISTENERS; i++) {
        tfc_log_listener none = NULL;
        if (atomic_compare_exchange_strong(&listeners[i], &none, listener))
            return;
    }
}

static bool goes_to_stderr(void) {
    return strcmp(tfc_environment("TFC_LOG"), "1") == 0;
}

bool tfc_log_is_heard(void) {
    return atomic_load(&listeners[0]) != NULL || goes_to_stderr();
}

void tfc_log(const char *message) {
    if (goes_to_stderr())
        (void)fputs(message, stderr);
    tfc_log_listener listener;
    for (size_t i = 0; i < TFC_MAX_LOG_LISTENERS && (listener = atomic_load(&listeners[i])); i++)
        listener(message);
}
