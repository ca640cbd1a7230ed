/* TFE_TensorHandle. */
#include "api/eager/eager.h"
#include "api/tensorflow/devices.h"

TFE_TensorHandle *TFE_NewTensorHandle(const TF_Tensor *t, TF_Status *status) {
    return tfc_enter(t, "tensor", status) ? tfc_api_handle(tfc_tensor_retain(t->tensor)) : NULL;
}

void TFE_DeleteTensorHandle(TFE_TensorHandle *h) {
    tfc_tensor_release(h);
}

TF_Tensor *TFE_TensorHandleResolve(TFE_TensorHandle *h, TF_Status *status) {
    TF_Tensor *tensor = NULL;
    if (tfc_enter(h, "handle", status))
        tfc_reported(tfc_api_tensor(tfc_tensor_retain(tfc_tensor_of(h)), &tensor, status));
    return tensor;
}

TFE_TensorHandle *TFE_TensorHandleCopySharingTensor(TFE_TensorHandle *h, TF_Status *status) {
    return tfc_enter(h, "handle", status) ? tfc_api_handle(tfc_tensor_retain(tfc_tensor_of(h))) : NULL;
}

TFE_TensorHandle *TFE_TensorHandleCopyToDevice(TFE_TensorHandle *h, TFE_Context *ctx, const char *device_name,
                                               TF_Status *status) {
    if (!tfc_enter(ctx, "context", status) || !tfc_enter(device_name, "device's name", status))
        return NULL;
    if (tfc_classify_device(device_name) == TFC_THIS_DEVICE)
        return TFE_TensorHandleCopySharingTensor(h, status);
    tfc_status_set(status, TF_INVALID_ARGUMENT, "there is no device '%s', only %s", device_name, TFC_DEVICE_NAME);
    return NULL;
}

TF_DataType TFE_TensorHandleDataType(TFE_TensorHandle *h) {
    return h ? tfc_tensor_of(h)->dtype : TFC_NO_DTYPE;
}

int TFE_TensorHandleNumDims(TFE_TensorHandle *h, TF_Status *status) {
    return tfc_enter(h, "handle", status) ? tfc_tensor_of(h)->shape.rank : TFC_UNKNOWN;
}

static int64_t dimension(const tfc_tensor *tensor, int axis) {
    return tensor && axis >= 0 && axis < tensor->shape.rank ? tensor->shape.dims[axis] : TFC_UNKNOWN;
}

int64_t TFE_TensorHandleDim(TFE_TensorHandle *h, int dim_index, TF_Status *status) {
    int64_t size = dimension(tfc_tensor_of(h), dim_index);
    if (tfc_enter(h, "handle", status) && size == TFC_UNKNOWN)
        tfc_status_set(status, TF_INVALID_ARGUMENT, "the shape %s has no dimension %d",
                       TFC_SHAPE_TEXT(tfc_tensor_of(h)->shape), dim_index);
    return size;
}

int64_t TFE_TensorHandleNumElements(TFE_TensorHandle *h, TF_Status *status) {
    return tfc_enter(h, "handle", status) ? (int64_t)tfc_tensor_of(h)->count : TFC_UNKNOWN;
}

const char *TFE_TensorHandleDeviceName(TFE_TensorHandle *h, TF_Status *status) {
    return tfc_enter(h, "handle", status) ? TFC_DEVICE_NAME : NULL;
}

const char *TFE_TensorHandleBackingDeviceName(TFE_TensorHandle *h, TF_Status *status) {
    return TFE_TensorHandleDeviceName(h, status);
}

/* The debugging information is one more reference to the tensor. */

TFE_TensorDebugInfo *TFE_TensorHandleTensorDebugInfo(TFE_TensorHandle *h, TF_Status *status) {
    return (TFE_TensorDebugInfo *)TFE_TensorHandleCopySharingTensor(h, status);
}

void TFE_DeleteTensorDebugInfo(TFE_TensorDebugInfo *debug_info) {
    tfc_tensor_release(debug_info);
}

int TFE_TensorDebugInfoOnDeviceNumDims(TFE_TensorDebugInfo *debug_info) {
    return debug_info ? ((tfc_tensor *)debug_info)->shape.rank : TFC_UNKNOWN;
}

int64_t TFE_TensorDebugInfoOnDeviceDim(TFE_TensorDebugInfo *debug_info, int dim_index) {
    return dimension((tfc_tensor *)debug_info, dim_index);
}
