/* cmocka, with assertions on statuses, tensors and runs. The one header that most tests need. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "support/compare.h"
#include "support/graphs.h"

/* expect_error(status, TF_INVALID_ARGUMENT, "conv") asks for that code, and for those words in the message. */
#define expect_ok(status) assert_true(status_is(status, TF_OK, ""))
#define expect_error(status, code, words) assert_true(status_is(status, code, words))

/* expect_tensor(t, "f32[2,2]{1,2,3,4}"). Floats must be close, as COMPARE_CLOSE has it. */
#define expect_tensor(tensor, want) assert_true(tensor_is(tensor, want))

/* expect_shape(g, "y", "<?,3>") */
#define expect_shape(g, output, want) assert_true(static_shape_is(g, output, want))

/* expect_run(g, "x=f32{1,-2}", "y z:1", "f32{1,0} i32[]{2}") */
#define expect_run(g, feeds, fetches, want) assert_true(run_gives(g, feeds, fetches, want))
#define expect_run_error(g, feeds, fetches, code, words) assert_true(run_fails(g, feeds, fetches, code, words))

/* Each says on stderr what differs. */
bool status_is(const TF_Status *status, TF_Code code, const char *words);
bool tensor_is(const TF_Tensor *tensor, const char *want);
bool static_shape_is(const test_graph *g, const char *output, const char *want);
bool run_gives(test_graph *g, const char *feeds, const char *fetches, const char *want);
bool run_fails(test_graph *g, const char *feeds, const char *fetches, TF_Code code, const char *words);
