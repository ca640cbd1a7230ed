/* A fixture for cmocka: an eager context with the default options, and a status. */
#pragma once

#include "tensorflow/c/eager/c_api.h"

/* Both last from open_context to close_context. */
extern TF_Status *status;
extern TFE_Context *context;

int open_context(void **state);
int close_context(void **state);
