/* The one device. */
#pragma once

#include "api/handles.h"

#define TFC_DEVICE_NAME "/job:localhost/replica:0/task:0/device:CPU:0"

/* `owner` is the session or context that asks. NULL on failure. */
TF_DeviceList *tfc_list_devices(const void *owner, TF_Status *status);

typedef enum tfc_device_kind { TFC_THIS_DEVICE, TFC_OTHER_DEVICE, TFC_MALFORMED_DEVICE } tfc_device_kind;

/* What a whole or partial name, such as "/device:CPU:0" or "gpu:1", refers to. */
tfc_device_kind tfc_classify_device(const char *name);
