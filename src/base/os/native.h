/* The system's own types, where others must know their size. No other header includes one of the system's. */
#pragma once

#ifdef _WIN32

typedef struct tfc_thread {
    void *handle;
    void *(*run)(void *);
    void *argument;
} tfc_thread;

typedef void *tfc_native_mutex; /* An SRWLOCK. */
#define TFC_NATIVE_MUTEX_INIT 0

#else

#include <pthread.h>

typedef pthread_t tfc_thread;
typedef pthread_mutex_t tfc_native_mutex;
#define TFC_NATIVE_MUTEX_INIT PTHREAD_MUTEX_INITIALIZER

#endif

/* For lock.c alone. */
void tfc_native_lock(tfc_native_mutex *mutex);
void tfc_native_unlock(tfc_native_mutex *mutex);
/* The handlers are forgotten when this library is unloaded. */
void tfc_native_on_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void));
