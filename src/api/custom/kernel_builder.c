/* TF_KernelBuilder, and choosing among the kernels that clients have registered. */
#include "api/custom/custom.h"
#include "ir/signatures.h"
#include "op/node_state.h"
#include "op/registry.h"

typedef struct type_constraint {
    const char *attr;
    TF_DataType dtype;
} type_constraint;

/* Once it is registered it is the kernel itself, and never changes or ends. */
struct TF_KernelBuilder {
    tfc_region region;
    const char *op, *device, *label; /* NULL if memory ran out. */
    int32_t priority;
    TFC_VECTOR(type_constraint) constraints;
    void *(*create)(TF_OpKernelConstruction *construction);
    tfc_client_kernel functions;
    tfc_custom_op entry; /* In use if this is the first kernel for one of TensorFlow's ops. */
    const TF_KernelBuilder *older;
};

static _Atomic(const TF_KernelBuilder *) newest_kernel;

TF_KernelBuilder *TF_NewKernelBuilder(const char *op_name, const char *device_name,
                                      void *(*create_func)(TF_OpKernelConstruction *),
                                      void (*compute_func)(void *, TF_OpKernelContext *), void (*delete_func)(void *)) {
    TF_KernelBuilder *builder = tfc_malloc(sizeof *builder);
    if (!builder)
        return NULL;
    *builder = (TF_KernelBuilder){.label = "", .create = create_func, .functions = {compute_func, delete_func}};
    builder->op = tfc_region_strdup(&builder->region, op_name ? op_name : "");
    builder->device = tfc_region_strdup(&builder->region, device_name ? device_name : "");
    return builder;
}

void TF_DeleteKernelBuilder(TF_KernelBuilder *builder) {
    if (!builder)
        return;
    tfc_vector_free(&builder->constraints);
    tfc_region_free(&builder->region);
    tfc_free(builder);
}

void TF_KernelBuilder_TypeConstraint(TF_KernelBuilder *kernel_builder, const char *attr_name, TF_DataType type,
                                     TF_Status *status) {
    if (!tfc_enter(kernel_builder, "builder", status) || !tfc_enter(attr_name, "attribute's name", status))
        return;
    const type_constraint constraint = {tfc_region_strdup(&kernel_builder->region, attr_name), type};
    if (!tfc_dtype_is_valid(type))
        tfc_status_set(status, TF_UNIMPLEMENTED, "%d is not a data type", (int)type);
    else if (!constraint.attr || !tfc_vector_push(&kernel_builder->constraints, constraint))
        tfc_status_set_out_of_memory(status);
}

void TF_KernelBuilder_Label(TF_KernelBuilder *kernel_builder, const char *label) {
    if (kernel_builder)
        kernel_builder->label = tfc_region_strdup(&kernel_builder->region, label ? label : "");
}

void TF_KernelBuilder_Priority(TF_KernelBuilder *kernel_builder, int32_t priority_number) {
    if (kernel_builder)
        kernel_builder->priority = priority_number;
}

void TF_KernelBuilder_HostMemory(TF_KernelBuilder *kernel_builder, const char *arg_name) {
    (void)kernel_builder;
    (void)arg_name;
}

/* How well the device suits: 0 if not at all. */
static int device_rank(const TF_KernelBuilder *kernel) {
    return strcmp(kernel->device, "CPU") == 0 ? 2 : strcmp(kernel->device, "DEFAULT") == 0;
}

/* A kernel may come before its op's definition. */
static TF_Code add_kernel(TF_KernelBuilder *kernel, TF_Status *status) {
    static const tfc_op shapeless_op = TFC_CLIENT_OP(NULL);
    if (!kernel->op || !kernel->device || !kernel->label)
        return tfc_out_of_memory(status);
    if (!kernel->functions.compute)
        return tfc_fail(status, TF_INVALID_ARGUMENT, "the kernel for %s has no function to compute with", kernel->op);
    if (device_rank(kernel) > 0 && tfc_signature_exists(kernel->op)) {
        /* The planner rewrites built-in ops by their meaning, and would pass over another kernel. */
        const tfc_op *present = tfc_op_find(kernel->op);
        if (present && present->run != tfc_client_op_run)
            return tfc_fail(status, TF_ALREADY_EXISTS, "libtfc has its own kernel for %s", kernel->op);
        kernel->entry = (tfc_custom_op){.name = kernel->op, .op = &shapeless_op};
        tfc_custom_op_add(&kernel->entry);
    }
    kernel->older = atomic_load(&newest_kernel);
    while (!atomic_compare_exchange_weak(&newest_kernel, &kernel->older, kernel))
        continue;
    return TF_OK;
}

void TF_RegisterKernelBuilder(const char *kernel_name, TF_KernelBuilder *builder, TF_Status *status) {
    (void)kernel_name;
    if (tfc_enter(builder, "builder", status) && add_kernel(builder, status) != TF_OK)
        TF_DeleteKernelBuilder(builder);
}

static bool meets(tfc_attrs attrs, type_constraint constraint) {
    const tfc_attr_value *value = tfc_attr_find(attrs, constraint.attr);
    if (!value || value->type != TF_ATTR_TYPE)
        return false;
    for (int i = 0; i < value->count; i++)
        if (value->types[i] != constraint.dtype)
            return false;
    return true;
}

static bool serves(const TF_KernelBuilder *kernel, const tfc_node *node) {
    if (!tfc_node_is(node, kernel->op) || device_rank(kernel) == 0 ||
        !tfc_bytes_equal(tfc_attr_string(node->attrs, "_kernel"), tfc_bytes_of(kernel->label)))
        return false;
    for (size_t i = 0; i < kernel->constraints.count; i++)
        if (!meets(node->attrs, kernel->constraints.items[i]))
            return false;
    return true;
}

static int64_t merit(const TF_KernelBuilder *kernel) {
    return device_rank(kernel) * (INT64_C(1) << 32) + kernel->priority;
}

static TF_Code choose_kernel(tfc_infer *c, const TF_KernelBuilder **out) {
    const TF_KernelBuilder *best = NULL;
    bool is_tied = false;
    for (const TF_KernelBuilder *kernel = atomic_load(&newest_kernel); kernel; kernel = kernel->older) {
        if (!serves(kernel, c->node) || (best && merit(kernel) < merit(best)))
            continue;
        is_tied = best && merit(kernel) == merit(best);
        best = kernel;
    }
    if (!best)
        return tfc_invalid(c, "no kernel has been registered for this op and these types");
    *out = best;
    return is_tied ? tfc_invalid(c, "two kernels of one priority have been registered for this node") : TF_OK;
}

static bool has_reference(const tfc_arg_def *args, int count) {
    for (int i = 0; i < count; i++)
        if (args[i].is_ref)
            return true;
    return false;
}

static void destroy_kernel(void *object) {
    const tfc_client_kernel *kernel = object;
    if (kernel->destroy)
        kernel->destroy(kernel->state);
}

static TF_Code create_kernel(tfc_infer *c) {
    const tfc_op_def *def = c->node->def;
    if (has_reference(def->inputs, def->input_count) || has_reference(def->outputs, def->output_count))
        return tfc_fail(c->status, TF_UNIMPLEMENTED, "a custom kernel cannot take or give a reference");
    const TF_KernelBuilder *chosen;
    TFC_TRY(choose_kernel(c, &chosen));
    tfc_client_kernel *kernel = tfc_new_state(c, sizeof *kernel);
    if (!kernel)
        return tfc_out_of_memory(c->status);
    *kernel = chosen->functions;
    if (chosen->create)
        kernel->state = chosen->create(&(TF_OpKernelConstruction){c->node, c->status});
    return tfc_region_defer(c->region, destroy_kernel, kernel) ? c->status->code : tfc_out_of_memory(c->status);
}

TF_Code tfc_client_op_prepare(tfc_infer *c) {
    return tfc_prepare_once(c, create_kernel);
}
