/* The eager context that tests share. */
#include "eager_context.h"

TF_Status *status;
TFE_Context *context;

int open_context(void **state) {
    (void)state;
    status = TF_NewStatus();
    TFE_ContextOptions *options = TFE_NewContextOptions();
    context = TFE_NewContext(options, status);
    TFE_DeleteContextOptions(options);
    return TF_GetCode(status) != TF_OK;
}

int close_context(void **state) {
    (void)state;
    TFE_DeleteContext(context);
    TF_DeleteStatus(status);
    return 0;
}
