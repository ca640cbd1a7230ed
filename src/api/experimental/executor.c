/* TFE_Executor. Every op runs on its caller's thread and reports its own error, so nothing is ever pending. */
#include "api/eager/eager.h"

struct TFE_Executor {
    bool is_async;
};

TFE_Executor *TFE_NewExecutor(bool is_async, bool enable_streaming_enqueue, int in_flight_nodes_limit) {
    (void)enable_streaming_enqueue;
    (void)in_flight_nodes_limit;
    TFE_Executor *executor = tfc_malloc(sizeof *executor);
    if (executor)
        executor->is_async = is_async;
    return executor;
}

void TFE_DeleteExecutor(TFE_Executor *executor) {
    tfc_free(executor);
}

bool TFE_ExecutorIsAsync(TFE_Executor *executor) {
    return executor && executor->is_async;
}

void TFE_ExecutorWaitForAllPendingNodes(TFE_Executor *executor, TF_Status *status) {
    tfc_enter(executor, "executor", status);
}

void TFE_ExecutorClearError(TFE_Executor *executor) {
    (void)executor;
}

/* The count of them if this thread is not one. */
static size_t place_among_async_threads(const TFE_Context *context) {
    size_t place = 0;
    while (place < context->async_threads.count && context->async_threads.items[place] != tfc_this_thread())
        place++;
    return place;
}

void TFE_ContextSetExecutorForThread(TFE_Context *ctx, TFE_Executor *executor) {
    if (!ctx)
        return;
    tfc_lock(&ctx->policy_lock);
    const size_t place = place_among_async_threads(ctx), count = ctx->async_threads.count;
    if (place < count && !TFE_ExecutorIsAsync(executor))
        ctx->async_threads.items[place] = ctx->async_threads.items[--ctx->async_threads.count];
    else if (place == count && TFE_ExecutorIsAsync(executor) && tfc_vector_reserve(&ctx->async_threads, count + 1))
        ctx->async_threads.items[ctx->async_threads.count++] = tfc_this_thread();
    tfc_unlock(&ctx->policy_lock);
}

TFE_Executor *TFE_ContextGetExecutorForThread(TFE_Context *ctx) {
    if (!ctx)
        return NULL;
    tfc_lock(&ctx->policy_lock);
    const bool is_async = place_among_async_threads(ctx) < ctx->async_threads.count;
    tfc_unlock(&ctx->policy_lock);
    return TFE_NewExecutor(is_async, false, 0);
}
