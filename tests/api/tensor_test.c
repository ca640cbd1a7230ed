/* Statuses, buffers, strings and tensors. */
#include <errno.h>
#include <stdalign.h>
#include <string.h>

#include "wire.h"

static void count_call(void *data, size_t size, void *calls) {
    (void)data, (void)size;
    ++*(int *)calls;
}

static void append_payload(const char *key, const char *value, void *text) {
    stpcpy(stpcpy(strchr(text, '\0'), key), value);
}

static void a_status_keeps_payloads_only_while_it_has_failed(void **state) {
    (void)state;
    TF_Status *status = TF_NewStatus();
    char seen[32] = "";
    TF_SetPayload(status, "ignored", "!");
    TF_SetStatus(status, TF_DATA_LOSS, "torn");
    expect_error(status, TF_DATA_LOSS, "torn");
    TF_SetPayload(status, "k", "1");
    TF_SetPayload(status, "k", "2");
    TF_ForEachPayload(status, append_payload, seen);
    TF_SetStatus(status, TF_OK, "dropped");
    TF_ForEachPayload(status, append_payload, seen);
    assert_string_equal(seen, "k2");
    assert_string_equal(TF_Message(status), "");
    TF_DeleteStatus(status);
}

static void errno_values_become_codes(void **state) {
    (void)state;
    static const int pairs[][2] = {{ENOENT, TF_NOT_FOUND},         {EEXIST, TF_ALREADY_EXISTS},
                                   {EACCES, TF_PERMISSION_DENIED}, {ENOSPC, TF_RESOURCE_EXHAUSTED},
                                   {EAGAIN, TF_UNAVAILABLE},       {EIO, TF_UNKNOWN}};
    TF_Status *status = TF_NewStatus();
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++) {
        TF_SetStatusFromIOError(status, pairs[i][0], "some/file");
        expect_error(status, (TF_Code)pairs[i][1], "some/file");
    }
    TF_DeleteStatus(status);
}

static void overwrite(void *data, size_t size) {
    memset(data, '-', size);
}

static void a_buffer_calls_the_deallocator_that_a_client_stores(void **state) {
    (void)state;
    char text[] = "abc";
    TF_Buffer *copy = TF_NewBufferFromString(text, 3), *own = TF_NewBuffer();
    *own = (TF_Buffer){text, 2, overwrite};
    TF_DeleteBuffer(own);
    assert_string_equal(text, "--c");
    assert_memory_equal(TF_GetBuffer(copy).data, "abc", 3);
    TF_DeleteBuffer(copy);
}

static void strings_are_small_large_or_views(void **state) {
    (void)state;
    const char *text = "more than twenty-two bytes of text";
    TF_TString string;
    TF_StringInit(&string);
    TF_StringCopy(&string, text, 22);
    assert_int_equal(TF_StringGetType(&string), TF_TSTR_SMALL);
    TF_StringCopy(&string, text, 23);
    assert_int_equal(TF_StringGetType(&string), TF_TSTR_LARGE);
    assert_int_equal(TF_StringGetSize(&string), 23);
    assert_int_equal(TF_StringGetCapacity(&string), 31);
    TF_StringAssignView(&string, text, 30);
    assert_ptr_equal(TF_StringGetDataPointer(&string), text);
    TF_StringDealloc(&string);
}

static void aligned_data_stays_in_place_and_other_data_is_copied(void **state) {
    (void)state;
    alignas(64) float data[3] = {1, 2, 3};
    int calls = 0;
    TF_Tensor *kept = TF_NewTensor(TF_FLOAT, (int64_t[]){2}, 1, data, 12, count_call, &calls);
    assert_ptr_equal(TF_TensorData(kept), data);
    assert_int_equal(TF_TensorByteSize(kept), 12);
    assert_null(TF_TensorMaybeMove(kept));
    assert_int_equal(calls, 0);

    TF_Tensor *copied = TF_NewTensor(TF_FLOAT, (int64_t[]){2}, 1, data + 1, 8, count_call, &calls);
    assert_int_equal(calls, 1);
    assert_true(TF_TensorIsAligned(copied));
    expect_tensor(copied, "f32{2,3}");
    TF_DeleteTensor(copied);
    TF_DeleteTensor(kept);
    assert_int_equal(calls, 2);

    assert_null(TF_NewTensor(TF_FLOAT, (int64_t[]){4}, 1, data, 12, count_call, &calls));
    assert_int_equal(calls, 3);
}

static void an_empty_tensor_has_a_shape_and_an_address(void **state) {
    (void)state;
    TF_Tensor *tensor = TF_AllocateTensor(TF_INT32, (int64_t[]){3, 0}, 2, 0);
    assert_int_equal(TF_Dim(tensor, 0), 3);
    assert_int_equal(TF_TensorElementCount(tensor), 0);
    assert_non_null(TF_TensorData(tensor));
    TF_DeleteTensor(tensor);
    assert_int_equal(TF_DataTypeSize(TF_STRING), 0);
    assert_int_equal(TF_DataTypeSize(TF_COMPLEX128), 16);
}

static void a_tensor_can_take_another_shape_or_type(void **state) {
    (void)state;
    TF_Status *status = TF_NewStatus();
    TF_Tensor *from = test_tensor("f32{1,2}"), *to = test_tensor("0");
    assert_ptr_equal(TF_TensorMaybeMove(from), from);
    TF_SetShape(from, (int64_t[]){2, 1}, 2);
    expect_tensor(from, "f32[2,1]{1,2}");
    TF_TensorBitcastFrom(from, TF_INT32, to, (int64_t[]){3}, 1, status);
    expect_error(status, TF_INVALID_ARGUMENT, "");
    TF_TensorBitcastFrom(from, TF_INT32, to, (int64_t[]){2}, 1, status);
    expect_ok(status);
    assert_null(TF_TensorMaybeMove(from));
    TF_DeleteTensor(from);
    expect_tensor(to, "i32{1065353216,1073741824}");
    TF_DeleteTensor(to);
    TF_DeleteStatus(status);
}

static void a_tensor_proto_replaces_a_tensor(void **state) {
    (void)state;
    TF_Status *status = TF_NewStatus();
    TF_Tensor *tensor = test_tensor("0");
    TF_Buffer *proto = wire("f1=f32 f2=<3> f5=1.0 f5=2.0");
    TF_TensorFromProto(proto, tensor, status);
    expect_ok(status);
    expect_tensor(tensor, "f32{1,2,2}");
    TF_DeleteBuffer(proto);
    TF_DeleteTensor(tensor);
    TF_DeleteStatus(status);
}

#ifndef TFC_ON_REFERENCE
static void impossible_tensors_are_null(void **state) {
    (void)state;
    int calls = 0;
    assert_null(TF_AllocateTensor(TF_FLOAT, (int64_t[]){-1}, 1, 4));
    assert_null(TF_AllocateTensor(TF_FLOAT, (int64_t[]){INT64_MAX, 8}, 2, SIZE_MAX));
    assert_null(TF_AllocateTensor(TF_FLOAT, NULL, -1, 4));
    assert_null(TF_AllocateTensor((TF_DataType)77, NULL, 0, 4));
    assert_null(TF_NewTensor(TF_STRING, (int64_t[]){2}, 1, &(TF_TString){0}, sizeof(TF_TString), count_call, &calls));
    assert_null(TF_NewTensor(TF_VARIANT, NULL, 0, &(double){1}, sizeof(double), count_call, &calls));
    assert_int_equal(calls, 2);

    TF_Tensor *tensor = test_tensor("f32{1,2}");
    TF_SetShape(tensor, (int64_t[]){3}, 1);
    expect_tensor(tensor, "f32{1,2}");
    assert_int_equal(TF_Dim(tensor, 1), -1);
    TF_DeleteTensor(tensor);
}
#endif

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_status_keeps_payloads_only_while_it_has_failed),
        cmocka_unit_test(errno_values_become_codes),
        cmocka_unit_test(a_buffer_calls_the_deallocator_that_a_client_stores),
        cmocka_unit_test(strings_are_small_large_or_views),
        cmocka_unit_test(aligned_data_stays_in_place_and_other_data_is_copied),
        cmocka_unit_test(an_empty_tensor_has_a_shape_and_an_address),
        cmocka_unit_test(a_tensor_can_take_another_shape_or_type),
        cmocka_unit_test(a_tensor_proto_replaces_a_tensor),
#ifndef TFC_ON_REFERENCE
        cmocka_unit_test(impossible_tensors_are_null),
#endif
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
