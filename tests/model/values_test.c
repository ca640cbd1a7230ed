/* The inputs of a tfc_model: strings, borrowed numbers and their keys. And cancelling its run. */
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "support/expect.h"
#include "support/files.h"
#include "tfc/tfc.h"

static TF_Status *status;

static void strings_go_in_and_come_out(void **state) {
    (void)state;
    const char *const strings[] = {"a\0b", NULL, "longer than the twenty-two bytes that fit inline"};
    TF_Tensor *tensor = tfc_string_tensor((int64_t[]){3, 1}, 2, strings, (size_t[]){3, 0, 30}, status);
    expect_ok(status);
    expect_tensor(tensor, "str[3,1]{\"a\\x00b\",\"\",\"longer than the twenty-two byt\"}");
    size_t size;
    assert_memory_equal(tfc_get_string(tensor, 0, &size), "a\0b", 3);
    assert_int_equal(size, 3);
    assert_non_null(tfc_get_string(tensor, 1, &size));
    assert_null(tfc_get_string(tensor, 3, &size));
    assert_null(tfc_get_string(tensor, -1, NULL));
    TF_DeleteTensor(tensor);

    tensor = tfc_string_tensor(NULL, 0, strings, NULL, status);
    expect_tensor(tensor, "str[]{\"a\"}");
    TF_DeleteTensor(tensor);
    assert_null(tfc_string_tensor((int64_t[]){2}, 1, strings, NULL, status));
    expect_error(status, TF_INVALID_ARGUMENT, "string 1 is NULL");
    assert_null(tfc_string_tensor((int64_t[]){-1}, 1, strings, NULL, status));
    expect_error(status, TF_INVALID_ARGUMENT, "dimensions");
}

static void a_borrowed_tensor_is_not_copied_nor_handed_back(void **state) {
    (void)state;
    _Alignas(64) float numbers[] = {9, 1, 2};
    tfc_value input = {"x", tfc_borrow_tensor(TF_FLOAT, (int64_t[]){2}, 1, numbers + 1, 8, status)}, output = {"x"};
    assert_ptr_equal(TF_TensorData(input.tensor), numbers + 1);
    assert_null(tfc_get_string(input.tensor, 0, NULL));
    tfc_model *model = tfc_model_open(TEST_DATA "/endless.pbtxt", NULL, status);
    tfc_model_run(model, NULL, &input, 1, &output, 1, status);
    expect_ok(status);
    numbers[1] = 0;
    expect_tensor(output.tensor, "f32{1,2}");
    TF_DeleteTensor(input.tensor);
    TF_DeleteTensor(output.tensor);
    tfc_model_close(model);

    assert_null(tfc_borrow_tensor(TF_FLOAT, (int64_t[]){4}, 1, numbers, sizeof numbers, status));
    expect_error(status, TF_INVALID_ARGUMENT, "12 bytes");
    assert_null(tfc_borrow_tensor(TF_FLOAT, NULL, 0, (char *)numbers + 1, 4, status));
    expect_error(status, TF_INVALID_ARGUMENT, "aligned");
    assert_null(tfc_borrow_tensor(TF_STRING, NULL, 0, numbers, 0, status));
    expect_error(status, TF_INVALID_ARGUMENT, "only numbers");
}

static void errors_name_the_callers_keys(void **state) {
    (void)state;
    tfc_model *model = tfc_model_open(TEST_DATA "/counter", NULL, status);
    assert_string_equal(tfc_model_input(model, NULL, "serving_default_x:0", status).key, "x");
    assert_int_equal(tfc_model_input(model, NULL, "read_path", status).dtype, TF_STRING);
    assert_null(tfc_model_input(model, NULL, "z", status).key);
    expect_error(status, TF_NOT_FOUND, "'bias', 'x'");

    tfc_value inputs[] = {{"x", test_tensor("i32{1}")}, {"bias", test_tensor("1.0")}}, output = {"y"};
    tfc_model_run(model, NULL, NULL, 0, &output, 1, status);
    expect_error(status, TF_INVALID_ARGUMENT, "inputs 'bias', 'x' were not given");
    tfc_model_run(model, NULL, inputs, 2, &output, 1, status);
    expect_error(status, TF_INVALID_ARGUMENT, "input 'x' is float");
    TF_DeleteTensor(inputs[0].tensor);
    TF_DeleteTensor(inputs[1].tensor);
    tfc_model_close(model);
}

static void *cancel_soon(void *cancellation) {
    usleep(20000);
    tfc_cancel(cancellation);
    return NULL;
}

static void a_cancelled_run_leaves_the_model_usable(void **state) {
    (void)state;
    tfc_model *model = tfc_model_open(TEST_DATA "/endless.pbtxt", NULL, status);
    tfc_value endless = {"x", test_tensor("1.0")}, brief = {"x", test_tensor("0.0")}, output = {"y"};
    tfc_cancellation cancellation = {0};
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, cancel_soon, &cancellation), 0);
    tfc_model_run_cancellable(model, NULL, &endless, 1, &output, 1, &cancellation, status);
    pthread_join(thread, NULL);
    expect_error(status, TF_CANCELLED, "");
    assert_null(output.tensor);
    tfc_model_run_cancellable(model, NULL, &brief, 1, &output, 1, &cancellation, status);
    expect_error(status, TF_CANCELLED, "");

    cancellation = (tfc_cancellation){0};
    tfc_model_run_cancellable(model, NULL, &brief, 1, &output, 1, &cancellation, status);
    expect_tensor(output.tensor, "f32[]{0}");
    TF_DeleteTensor(output.tensor);
    TF_DeleteTensor(brief.tensor);
    TF_DeleteTensor(endless.tensor);
    tfc_model_close(model);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(strings_go_in_and_come_out),
        cmocka_unit_test(a_borrowed_tensor_is_not_copied_nor_handed_back),
        cmocka_unit_test(errors_name_the_callers_keys),
        cmocka_unit_test(a_cancelled_run_leaves_the_model_usable),
    };
    status = TF_NewStatus();
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    TF_DeleteStatus(status);
    return failures;
}
