/* TFE_CancellationManager: a flag that running ops watch, and the client's callbacks. */
#include "api/eager/eager.h"

typedef struct callback {
    TFE_CancellationToken token;
    TFE_CancelCallback action;
} callback;

struct TFE_CancellationManager {
    atomic_bool has_started;
    _Atomic(TFE_CancellationToken) next_token;
    tfc_mutex lock; /* Guards the rest, and the setting of has_started. */
    bool has_finished;
    tfc_condition finishing;
    TFC_VECTOR(callback) callbacks; /* They do not change once cancelling has started. */
};

TFE_CancellationManager *TFE_NewCancellationManager(void) {
    TFE_CancellationManager *manager = tfc_malloc(sizeof *manager);
    if (manager)
        *manager = (TFE_CancellationManager){.lock = TFC_MUTEX_INIT};
    return manager;
}

void TFE_DeleteCancellationManager(TFE_CancellationManager *manager) {
    if (!manager)
        return;
    TFE_CancellationManagerStartCancel(manager);
    tfc_vector_free(&manager->callbacks);
    tfc_free(manager);
}

void TFE_CancellationManagerStartCancel(TFE_CancellationManager *manager) {
    if (!manager)
        return;
    tfc_lock(&manager->lock);
    const bool had_started = atomic_exchange(&manager->has_started, true);
    tfc_unlock(&manager->lock);
    if (had_started)
        return;
    for (size_t i = 0; i < manager->callbacks.count; i++)
        manager->callbacks.items[i].action.callback(manager->callbacks.items[i].action.context);
    tfc_lock(&manager->lock);
    manager->has_finished = true;
    tfc_notify_all(&manager->finishing);
    tfc_unlock(&manager->lock);
}

bool TFE_CancellationManagerIsCancelled(TFE_CancellationManager *manager) {
    if (!manager)
        return false;
    tfc_lock(&manager->lock);
    const bool has_finished = manager->has_finished;
    tfc_unlock(&manager->lock);
    return has_finished;
}

bool TFE_CancellationManagerIsCancelling(TFE_CancellationManager *manager) {
    return manager && atomic_load(&manager->has_started) && !TFE_CancellationManagerIsCancelled(manager);
}

TFE_CancellationToken TFE_CancellationManagerGetToken(TFE_CancellationManager *manager) {
    return manager ? atomic_fetch_add(&manager->next_token, 1) : -1;
}

static void forget(TFE_CancellationManager *manager, TFE_CancellationToken token) {
    for (size_t i = manager->callbacks.count; i-- > 0;) {
        if (manager->callbacks.items[i].token == token) {
            manager->callbacks.items[i] = manager->callbacks.items[--manager->callbacks.count];
            return;
        }
    }
}

bool TFE_CancellationManagerRegisterCallback(TFE_CancellationManager *manager, TFE_CancellationToken token,
                                             const TFE_CancelCallback *c_callback, const char *callback_name) {
    (void)callback_name;
    if (!manager || !c_callback || !c_callback->callback)
        return false;
    const callback added = {token, *c_callback};
    tfc_lock(&manager->lock);
    bool is_registered = !atomic_load(&manager->has_started);
    if (is_registered) {
        forget(manager, token);
        is_registered = tfc_vector_push(&manager->callbacks, added);
    }
    tfc_unlock(&manager->lock);
    return is_registered;
}

bool TFE_CancellationManagerTryDeregisterCallback(TFE_CancellationManager *manager, TFE_CancellationToken token) {
    if (!manager)
        return false;
    tfc_lock(&manager->lock);
    const bool is_in_time = !atomic_load(&manager->has_started);
    if (is_in_time)
        forget(manager, token);
    tfc_unlock(&manager->lock);
    return is_in_time;
}

bool TFE_CancellationManagerDeregisterCallback(TFE_CancellationManager *manager, TFE_CancellationToken token) {
    if (!manager || TFE_CancellationManagerTryDeregisterCallback(manager, token))
        return manager != NULL;
    tfc_lock(&manager->lock);
    while (!manager->has_finished)
        tfc_wait(&manager->finishing, &manager->lock, 0, NULL);
    tfc_unlock(&manager->lock);
    return false;
}

void TFE_OpSetCancellationManager(TFE_Op *op, TFE_CancellationManager *cancellation_manager, TF_Status *status) {
    if (tfc_enter(op, "op", status))
        tfc_eager_op_set_cancellation(op, cancellation_manager ? &cancellation_manager->has_started : NULL);
}
