/* Messages for the host. They go nowhere unless it has registered a listener, or set TFC_LOG=1 for stderr. */
#pragma once

#include <stdbool.h>

typedef void (*tfc_log_listener)(const char *message);

/* For the life of the process. Listeners past the first TFC_MAX_LOG_LISTENERS are ignored. */
void tfc_log_listen(tfc_log_listener listener);
bool tfc_log_is_heard(void);
/* Calls each listener, on this thread. */
void tfc_log(const char *message);
