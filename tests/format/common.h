/* What the format tests share. */
#pragma once

#include "format/proto/text_format.h"
#include "support/expect.h"
#include "tensor/tensor.h"

/* A string literal, with any NULs that it holds. */
#define BYTES(literal) ((tfc_bytes){literal, sizeof(literal) - 1})

extern TF_Status status;
/* It lasts until end_test, which is a cmocka tear-down. */
extern tfc_region region;
int end_test(void **state);
#define format_test(function) cmocka_unit_test_teardown(function, end_test)

/* The binary form of a message, in `region`. */
tfc_bytes wire_of(const ProtobufCMessageDescriptor *type, const char *text);
/* Moves the contents to `region`. */
tfc_bytes keep_text(tfc_text *text);
/* Compares with the tests' notation, and releases the tensor. */
bool holds(tfc_tensor *tensor, const char *want);

/* Checks that the last call failed so, and clears the status. */
#define expect_failure(call, code, words)                                                                              \
    do {                                                                                                               \
        assert_int_equal(call, code);                                                                                  \
        expect_error(&status, code, words);                                                                            \
        tfc_status_clear(&status);                                                                                     \
    } while (0)
#define expect_success(call) assert_true((call) == TF_OK ? true : status_is(&status, TF_OK, ""))
