/* TF_OpKernelConstruction: a node, as a kernel sees it when it is made. */
#include "api/custom/custom.h"
#include "format/proto/graph_def.h"

static TF_Operation *operation_of(const TF_OpKernelConstruction *ctx) {
    return tfc_api_operation(ctx->node);
}

void TF_OpKernelConstruction_Failure(TF_OpKernelConstruction *ctx, TF_Status *status) {
    tfc_keep_first_failure(ctx->status, status);
}

TF_StringView TF_OpKernelConstruction_GetName(TF_OpKernelConstruction *ctx) {
    return (TF_StringView){ctx->node->name, strlen(ctx->node->name)};
}

TF_Buffer *TF_OpKernelConstruction_GetNodeDef(TF_OpKernelConstruction *ctx, TF_Status *status) {
    const tfc_node_def def = {
        .name = ctx->node->name, .op = ctx->node->def->name, .device = "", .attrs = ctx->node->attrs};
    tfc_text text = {0};
    tfc_status_clear(status);
    return tfc_new_buffer(tfc_encode_node_def(&def, &text, status), &text, status);
}

bool TF_OpKernelConstruction_HasAttr(TF_OpKernelConstruction *ctx, const char *attr_name, TF_Status *status) {
    return tfc_enter(attr_name, "attribute's name", status) && tfc_attr_find(ctx->node->attrs, attr_name);
}

void TF_OpKernelConstruction_GetAttrSize(TF_OpKernelConstruction *ctx, const char *attr_name, int32_t *list_size,
                                         int32_t *total_size, TF_Status *status) {
    const TF_AttrMetadata metadata = TF_OperationGetAttrMetadata(operation_of(ctx), attr_name, status);
    *list_size = status->code == TF_OK ? (int32_t)metadata.list_size : -1;
    *total_size = status->code == TF_OK ? (int32_t)TFC_MIN(metadata.total_size, INT32_MAX) : -1;
}

static void narrow(const int64_t *wide, int count, const char *attr_name, int32_t *out, TF_Status *status) {
    for (int i = 0; i < count && status->code == TF_OK; i++) {
        if (wide[i] < INT32_MIN || wide[i] > INT32_MAX)
            tfc_status_set(status, TF_INVALID_ARGUMENT, "attribute '%s' is out of range for an int32", attr_name);
        else
            out[i] = (int32_t)wide[i];
    }
}

void TF_OpKernelConstruction_GetAttrInt32(TF_OpKernelConstruction *ctx, const char *attr_name, int32_t *val,
                                          TF_Status *status) {
    int64_t wide = 0;
    TF_OperationGetAttrInt(operation_of(ctx), attr_name, &wide, status);
    narrow(&wide, 1, attr_name, val, status);
}

void TF_OpKernelConstruction_GetAttrInt32List(TF_OpKernelConstruction *ctx, const char *attr_name, int32_t *vals,
                                              int max_vals, TF_Status *status) {
    TF_OperationGetAttrIntList(operation_of(ctx), attr_name, NULL, 0, status); /* For its checks alone. */
    if (status->code != TF_OK)
        return;
    const tfc_attr_value list = tfc_attr_list(ctx->node->attrs, attr_name, TF_ATTR_INT);
    narrow(list.ints, TFC_MIN(list.count, max_vals), attr_name, vals, status);
}

void TF_OpKernelConstruction_GetAttrType(TF_OpKernelConstruction *ctx, const char *attr_name, TF_DataType *val,
                                         TF_Status *status) {
    TF_OperationGetAttrType(operation_of(ctx), attr_name, val, status);
}

void TF_OpKernelConstruction_GetAttrInt64(TF_OpKernelConstruction *ctx, const char *attr_name, int64_t *val,
                                          TF_Status *status) {
    TF_OperationGetAttrInt(operation_of(ctx), attr_name, val, status);
}

void TF_OpKernelConstruction_GetAttrFloat(TF_OpKernelConstruction *ctx, const char *attr_name, float *val,
                                          TF_Status *status) {
    TF_OperationGetAttrFloat(operation_of(ctx), attr_name, val, status);
}

void TF_OpKernelConstruction_GetAttrBool(TF_OpKernelConstruction *ctx, const char *attr_name, TF_Bool *val,
                                         TF_Status *status) {
    TF_OperationGetAttrBool(operation_of(ctx), attr_name, val, status);
}

void TF_OpKernelConstruction_GetAttrString(TF_OpKernelConstruction *ctx, const char *attr_name, char *val,
                                           size_t max_length, TF_Status *status) {
    TF_OperationGetAttrString(operation_of(ctx), attr_name, val, max_length, status);
}

void TF_OpKernelConstruction_GetAttrTensor(TF_OpKernelConstruction *ctx, const char *attr_name, TF_Tensor **val,
                                           TF_Status *status) {
    TF_OperationGetAttrTensor(operation_of(ctx), attr_name, val, status);
}

void TF_OpKernelConstruction_GetAttrTypeList(TF_OpKernelConstruction *ctx, const char *attr_name, TF_DataType *vals,
                                             int max_vals, TF_Status *status) {
    TF_OperationGetAttrTypeList(operation_of(ctx), attr_name, vals, max_vals, status);
}

void TF_OpKernelConstruction_GetAttrInt64List(TF_OpKernelConstruction *ctx, const char *attr_name, int64_t *vals,
                                              int max_vals, TF_Status *status) {
    TF_OperationGetAttrIntList(operation_of(ctx), attr_name, vals, max_vals, status);
}

void TF_OpKernelConstruction_GetAttrFloatList(TF_OpKernelConstruction *ctx, const char *attr_name, float *vals,
                                              int max_vals, TF_Status *status) {
    TF_OperationGetAttrFloatList(operation_of(ctx), attr_name, vals, max_vals, status);
}

void TF_OpKernelConstruction_GetAttrBoolList(TF_OpKernelConstruction *ctx, const char *attr_name, TF_Bool *vals,
                                             int max_vals, TF_Status *status) {
    TF_OperationGetAttrBoolList(operation_of(ctx), attr_name, vals, max_vals, status);
}

void TF_OpKernelConstruction_GetAttrStringList(TF_OpKernelConstruction *ctx, const char *attr_name, char **values,
                                               size_t *lengths, int max_values, void *storage, size_t storage_size,
                                               TF_Status *status) {
    TF_OperationGetAttrStringList(operation_of(ctx), attr_name, (void **)values, lengths, max_values, storage,
                                  storage_size, status);
}

void TF_OpKernelConstruction_GetAttrTensorList(TF_OpKernelConstruction *ctx, const char *attr_name, TF_Tensor **vals,
                                               int max_values, TF_Status *status) {
    TF_OperationGetAttrTensorList(operation_of(ctx), attr_name, vals, max_values, status);
}
