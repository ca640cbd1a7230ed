/* Messages from text, and tensors against the notation. */
#include "api/handles.h"

#include "format/common.h"

TF_Status status;
tfc_region region;

int end_test(void **state) {
    (void)state;
    tfc_status_clear(&status);
    tfc_region_free(&region);
    return 0;
}

tfc_bytes keep_text(tfc_text *text) {
    tfc_bytes bytes = {tfc_region_copy(&region, text->data, text->size), text->size};
    tfc_text_free(text);
    return bytes;
}

tfc_bytes wire_of(const ProtobufCMessageDescriptor *type, const char *text) {
    tfc_text wire = {0};
    expect_success(tfc_text_to_wire(type, tfc_bytes_of(text), &wire, &status));
    return keep_text(&wire);
}

bool holds(tfc_tensor *tensor, const char *want) {
    TF_Tensor *wrapped = NULL;
    expect_success(tfc_api_tensor(tensor, &wrapped, &status));
    bool same = tensor_is(wrapped, want);
    TF_DeleteTensor(wrapped);
    return same;
}
