/* TF_DeviceList, and the syntax of device names. */
#include "api/tensorflow/devices.h"

/* What TensorFlow reports for a CPU, whatever the machine has. */
enum { NOMINAL_MEMORY = 256 << 20 };

struct TF_DeviceList {
    uint64_t incarnation;
};

TF_DeviceList *tfc_list_devices(const void *owner, TF_Status *status) {
    TF_DeviceList *list = tfc_malloc(sizeof *list);
    if (list)
        list->incarnation = tfc_hash(&owner, sizeof owner, 0) | 1;
    else
        tfc_status_set_out_of_memory(status);
    return list;
}

TF_DeviceList *TF_SessionListDevices(TF_Session *session, TF_Status *status) {
    return tfc_enter(session, "session", status) ? tfc_list_devices(session, status) : NULL;
}

void TF_DeleteDeviceList(TF_DeviceList *list) {
    tfc_free(list);
}

int TF_DeviceListCount(const TF_DeviceList *list) {
    return list ? 1 : 0;
}

static bool has_device(const TF_DeviceList *list, int index, TF_Status *status) {
    if (tfc_enter(list, "device list", status) && index != 0)
        tfc_status_set(status, TF_INVALID_ARGUMENT, "there is one device, and so no device %d", index);
    return status->code == TF_OK;
}

const char *TF_DeviceListName(const TF_DeviceList *list, int index, TF_Status *status) {
    return has_device(list, index, status) ? TFC_DEVICE_NAME : NULL;
}

const char *TF_DeviceListType(const TF_DeviceList *list, int index, TF_Status *status) {
    return has_device(list, index, status) ? "CPU" : NULL;
}

int64_t TF_DeviceListMemoryBytes(const TF_DeviceList *list, int index, TF_Status *status) {
    return has_device(list, index, status) ? NOMINAL_MEMORY : -1;
}

uint64_t TF_DeviceListIncarnation(const TF_DeviceList *list, int index, TF_Status *status) {
    return has_device(list, index, status) ? list->incarnation : 0;
}

static bool is_one_of(tfc_bytes part, const char *const *choices) {
    for (; *choices; choices++)
        if (tfc_bytes_equal(part, tfc_bytes_of(*choices)))
            return true;
    return false;
}

static tfc_device_kind classify_part(tfc_bytes part) {
    static const char *const ours[] = {"",
                                       "job:localhost",
                                       "job:*",
                                       "replica:0",
                                       "replica:*",
                                       "task:0",
                                       "task:*",
                                       "device:CPU",
                                       "device:CPU:0",
                                       "device:CPU:*",
                                       "device:cpu:0",
                                       "CPU:0",
                                       "cpu:0",
                                       "CPU:*",
                                       "cpu:*",
                                       NULL};
    static const char *const fields[] = {"job", "replica", "task", "device", "CPU", "cpu", "GPU", "gpu", NULL};
    if (is_one_of(part, ours))
        return TFC_THIS_DEVICE;
    tfc_bytes field = {part.data, strcspn(part.data, ":/")};
    return field.size + 1 < part.size && is_one_of(field, fields) ? TFC_OTHER_DEVICE : TFC_MALFORMED_DEVICE;
}

tfc_device_kind tfc_classify_device(const char *name) {
    tfc_device_kind kind = TFC_THIS_DEVICE;
    while (*name) {
        tfc_bytes part = {name, strcspn(name, "/")};
        kind = TFC_MAX(kind, classify_part(part));
        name += part.size + (name[part.size] == '/');
    }
    return kind;
}
