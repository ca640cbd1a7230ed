/* Every mutex is taken through these. A fork waits until no other thread holds one, so that the child finds them all
 * free, and what they guard whole. Never wait for anything but another mutex while holding one. */
#pragma once

#include <pthread.h>

void tfc_lock(pthread_mutex_t *mutex);
void tfc_unlock(pthread_mutex_t *mutex);

/* Makes that wait come before the fork handlers of any library that has been loaded so far. */
void tfc_watch_for_forks(void);
