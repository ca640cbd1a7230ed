/* HandleData and KernelList. */
#include "format/proto/registry.h"

#include "format/proto/codec.h"
#include "registry.pb-c.h"

TF_Code tfc_decode_handle_data(tfc_bytes bytes, tfc_region *region, TF_DataType *dtype, tfc_shape *shape,
                               TF_Status *status) {
    const Tfc__HandleData *data;
    TFC_TRY(tfc_unpack(&tfc__handle_data__descriptor, bytes, region, &data, status));
    *dtype = TFC_NO_DTYPE;
    *shape = TFC_UNKNOWN_SHAPE;
    if (data->n_shape_and_type == 0)
        return TF_OK;
    *dtype = (TF_DataType)data->shape_and_type[0]->dtype;
    if (!tfc_dtype_is_valid(*dtype))
        return tfc_fail(status, TF_INVALID_ARGUMENT, "%d is not a data type", (int)*dtype);
    return tfc_shape_from_proto(data->shape_and_type[0]->shape, region, shape, status);
}

TF_Code tfc_encode_handle_data(TF_DataType dtype, tfc_shape shape, tfc_text *out, TF_Status *status) {
    tfc_encoder e = {.status = status};
    Tfc__HandleData__ShapeAndType entry = TFC__HANDLE_DATA__SHAPE_AND_TYPE__INIT, *entries = &entry;
    entry.dtype = (Tfc__DataType)dtype;
    entry.shape = tfc_shape_to_proto(&e, shape);
    Tfc__HandleData data = TFC__HANDLE_DATA__INIT;
    data.is_set = true;
    data.n_shape_and_type = 1;
    data.shape_and_type = &entries;
    return tfc_encoder_finish(&e, &data, out);
}

TF_Code tfc_encode_kernel(const char *op, tfc_text *out, TF_Status *status) {
    Tfc__KernelDef kernel = TFC__KERNEL_DEF__INIT, *kernels = &kernel;
    kernel.op = (char *)op;
    kernel.device_type = "CPU";
    Tfc__KernelList list = TFC__KERNEL_LIST__INIT;
    list.n_kernel = 1;
    list.kernel = &kernels;
    return tfc_pack(&list, out, status);
}
