/* TFE_Context and its options. */
#include "api/eager/eager.h"
#include "api/tensorflow/devices.h"
#include "format/proto/config.h"

struct TFE_ContextOptions {
    tfc_config config;
    TFE_ContextDevicePlacementPolicy placement_policy;
};

static const TFE_ContextOptions default_options = {.placement_policy = TFE_DEVICE_PLACEMENT_SILENT};

TFE_ContextOptions *TFE_NewContextOptions(void) {
    TFE_ContextOptions *options = tfc_malloc(sizeof *options);
    if (options)
        *options = default_options;
    return options;
}

void TFE_DeleteContextOptions(TFE_ContextOptions *options) {
    tfc_free(options);
}

void TFE_ContextOptionsSetConfig(TFE_ContextOptions *options, const void *proto, size_t proto_len, TF_Status *status) {
    tfc_config config = {0};
    if (tfc_enter(options, "options object", status) &&
        tfc_decode_config(tfc_api_bytes(proto, proto_len), &config, status) == TF_OK)
        options->config = config;
}

void TFE_ContextOptionsSetDevicePlacementPolicy(TFE_ContextOptions *options, TFE_ContextDevicePlacementPolicy policy) {
    if (options)
        options->placement_policy = policy;
}

TFE_Context *TFE_NewContext(const TFE_ContextOptions *opts, TF_Status *status) {
    opts = opts ? opts : &default_options;
    tfc_status_clear(status);
    tfc_config config = opts->config;
    if (tfc_choose_precision(&config, TFC_PRECISION_DEFAULT, status) != TF_OK)
        return NULL;
    TFE_Context *context = tfc_calloc(1, sizeof *context);
    if (!context || !(context->eager = tfc_eager_new(&config))) {
        tfc_free(context);
        tfc_status_set_out_of_memory(status);
        return NULL;
    }
    atomic_init(&context->refs, 1);
    context->placement_policy = opts->placement_policy;
    context->policy_lock = (tfc_mutex)TFC_MUTEX_INIT;
    return context;
}

void tfc_context_release(TFE_Context *context) {
    if (!context || !tfc_unref(&context->refs))
        return;
    tfc_eager_op_free(atomic_load(&context->spare));
    tfc_eager_free(context->eager);
    tfc_vector_free(&context->thread_policies);
    tfc_vector_free(&context->async_threads);
    tfc_free(context);
}

void TFE_DeleteContext(TFE_Context *ctx) {
    tfc_context_release(ctx);
}

TF_DeviceList *TFE_ContextListDevices(TFE_Context *ctx, TF_Status *status) {
    return tfc_enter(ctx, "context", status) ? tfc_list_devices(ctx, status) : NULL;
}

void TFE_ContextClearCaches(TFE_Context *ctx) {
    if (ctx)
        tfc_eager_clear_caches(ctx->eager);
}

static tfc_thread_policy *policy_of_this_thread(const TFE_Context *context) {
    for (size_t i = 0; i < context->thread_policies.count; i++)
        if (context->thread_policies.items[i].thread == tfc_this_thread())
            return &context->thread_policies.items[i];
    return NULL;
}

void TFE_ContextSetThreadLocalDevicePlacementPolicy(TFE_Context *ctx, TFE_ContextDevicePlacementPolicy policy) {
    if (!ctx)
        return;
    tfc_lock(&ctx->policy_lock);
    tfc_thread_policy *own = policy_of_this_thread(ctx);
    if (own)
        own->policy = policy;
    else if (tfc_vector_reserve(&ctx->thread_policies, ctx->thread_policies.count + 1))
        ctx->thread_policies.items[ctx->thread_policies.count++] = (tfc_thread_policy){tfc_this_thread(), policy};
    tfc_unlock(&ctx->policy_lock);
}

TFE_ContextDevicePlacementPolicy TFE_ContextGetDevicePlacementPolicy(TFE_Context *ctx) {
    if (!ctx)
        return default_options.placement_policy;
    tfc_lock(&ctx->policy_lock);
    const tfc_thread_policy *own = policy_of_this_thread(ctx);
    const TFE_ContextDevicePlacementPolicy policy = own ? own->policy : ctx->placement_policy;
    tfc_unlock(&ctx->policy_lock);
    return policy;
}

void TFE_ContextAddFunction(TFE_Context *ctx, TF_Function *function, TF_Status *status) {
    if (tfc_enter(ctx, "context", status) && tfc_enter(function, "function", status))
        tfc_reported(tfc_library_add_function(tfc_eager_library(ctx->eager), &function->def, status));
}

void TFE_ContextAddFunctionDef(TFE_Context *ctx, const char *serialized_function_def, size_t size, TF_Status *status) {
    TF_Function *function = TF_FunctionImportFunctionDef(serialized_function_def, size, status);
    if (function)
        TFE_ContextAddFunction(ctx, function, status);
    TF_DeleteFunction(function);
}

void TFE_ContextRemoveFunction(TFE_Context *ctx, const char *name, TF_Status *status) {
    if (tfc_enter(ctx, "context", status) && tfc_enter(name, "function's name", status) &&
        !tfc_eager_remove_function(ctx->eager, name))
        tfc_status_set(status, TF_INVALID_ARGUMENT, "there is no function named '%s' to remove", name);
}

unsigned char TFE_ContextHasFunction(TFE_Context *ctx, const char *name) {
    return ctx && name && tfc_library_has_function(tfc_eager_library(ctx->eager), name);
}

void TFE_ContextExportRunMetadata(TFE_Context *ctx, TF_Buffer *buf, TF_Status *status) {
    if (tfc_enter(ctx, "context", status))
        tfc_fill_buffer(TF_OK, &(tfc_text){0}, buf, status);
}
