/* XlaCallModule, on the modules that tests/data/jax/make.py exported from several versions of JAX. */
#include <glob.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory/alloc.h"
#include "support/expect.h"
#include "support/files.h"
#include "support/must.h"

#define ONE_FLOAT_RESULT "version=9 Tout=[f32] Sout=[<*>] "

/* Adds the node `m`, with the first bytes of a module. The rest of its statement is given. */
static void add_part_of_module(test_graph *g, const char *module, size_t size, const char *rest) {
    char *statement;
    size_t length;
    FILE *out = open_memstream(&statement, &length);
    assert_non_null(out);
    fputs("m = XlaCallModule module=", out);
    print_string(out, module, size);
    fprintf(out, " %s", rest);
    assert_int_equal(fclose(out), 0);
    assert_non_null(test_graph_add(g, statement));
    free(statement);
}

static test_graph *graph_of(const char *folder, const char *name, const char *rest, literal_mode literals) {
    size_t size;
    char *path = must_format("%s/%s.mlirbc", folder, name), *module = read_test_file(path, &size);
    test_graph *g = test_graph_new("");
    g->literals = literals;
    add_part_of_module(g, module, size, rest);
    free(module);
    free(path);
    return g;
}

/* Cuts *text at the separator, and gives what came before. */
static char *take_field(char **text, const char *separator) {
    char *field = *text, *end = strstr(field, separator);
    assert_non_null(end);
    *end = '\0';
    *text = end + strlen(separator);
    return field;
}

static bool case_passes(test_graph *g, const char *results) {
    char fetches[TEST_MAX_TENSORS * sizeof "m:00"] = "";
    for (int i = 0; i < TF_OperationNumOutputs(test_graph_output(g, "m").oper); i++)
        snprintf(fetches + strlen(fetches), sizeof fetches - strlen(fetches), "m:%d ", i);
    const bool passes = run_gives(g, "", fetches, results);
    test_graph_free(g);
    return passes;
}

static void results_are_those_of_jax(void **state) {
    size_t size;
    char *path = must_format("%s/cases.txt", (const char *)*state), *cases = read_test_file(path, &size);
    int failures = 0;
    assert_true(size > 0);
    for (char *text = cases; *text;) {
        const char *name = take_field(&text, " | "), *rest = take_field(&text, " | "),
                   *results = take_field(&text, "\n");
#ifdef TFC_WITHOUT_OPENBLAS
        if (strcmp(name, "factorizations") == 0)
            continue;
#endif
        for (literal_mode literals = LITERALS_CONSTANT; literals <= LITERALS_UNSHAPED; literals++) {
            if (!case_passes(graph_of(*state, name, rest, literals), results)) {
                print_error("%s fails in mode %d\n", name, literals);
                failures++;
            }
        }
    }
    free(cases);
    free(path);
    assert_int_equal(failures, 0);
}

static void expect_refusal(const char *folder, const char *name, const char *rest, TF_Code code, const char *words) {
    test_graph *g = graph_of(folder, name, rest, LITERALS_UNSHAPED);
    expect_run_error(g, "", "m", code, words);
    test_graph_free(g);
}

static void refusals_name_their_cause(void **state) {
    expect_refusal(*state, "schur", ONE_FLOAT_RESULT "(f32[2,2])", TF_UNIMPLEMENTED, "lapack_sgees_ffi");
    expect_refusal(*state, "even_length", ONE_FLOAT_RESULT "(f32[3])", TF_INVALID_ARGUMENT, "remainder");
    expect_refusal(*state, "even_length", ONE_FLOAT_RESULT "(f32[2,2])", TF_INVALID_ARGUMENT, "shape");
    expect_refusal(*state, "even_length", ONE_FLOAT_RESULT "(i32[2])", TF_INVALID_ARGUMENT, "int32");
    expect_refusal(*state, "even_length", ONE_FLOAT_RESULT "(f32[2] f32[2])", TF_INVALID_ARGUMENT, "takes 1 inputs");
    expect_refusal(*state, "even_length", ONE_FLOAT_RESULT "platforms=[TPU] (f32[2])", TF_NOT_FOUND, "TPU");
}

static void checks_can_be_disabled(void **state) {
    const char *rest = ONE_FLOAT_RESULT "platforms=[TPU] disabled_checks=[platform,shape_assertions] (f32{1,2,3})";
    assert_true(case_passes(graph_of(*state, "even_length", rest, LITERALS_FED), "f32{-1,-2,-3}"));
}

static void a_module_that_is_cut_short_is_refused(void **state) {
    size_t size;
    char *path = must_format("%s/even_length.mlirbc", (const char *)*state), *module = read_test_file(path, &size);
    for (size_t kept = 0; kept < size; kept += 37) {
        test_graph *g = test_graph_new("");
        add_part_of_module(g, module, kept, ONE_FLOAT_RESULT "(f32[2])");
        expect_run_error(g, "", "m", TF_INVALID_ARGUMENT, "module");
        test_graph_free(g);
    }
    free(module);
    free(path);
}

static void the_graph_gains_no_functions(void **state) {
    test_graph *g = graph_of(*state, "even_length", ONE_FLOAT_RESULT "(f32{1,2})", LITERALS_FED);
    expect_run(g, "", "m", "f32{-1,-2}");
    assert_int_equal(TF_GraphNumFunctions(g->graph), 0);
    test_graph_free(g);
}

static void a_module_calls_back_by_number(void **state) {
    test_graph *g =
        graph_of(*state, "call_back", ONE_FLOAT_RESULT "function_list=[@negate,@square] (f32{2,3})", LITERALS_FED);
    test_graph_define(g, "negate", "x", "x = Placeholder dtype=f32; r = Neg x", "r");
    test_graph_define(g, "square", "x", "x = Placeholder dtype=f32; r = Square x", "r");
    assert_true(case_passes(g, "f32{5,10}"));
    expect_refusal(*state, "call_back", ONE_FLOAT_RESULT "(f32[2])", TF_INVALID_ARGUMENT, "does not exist");
}

static void any_allocation_may_fail(void **state) {
    bool was_reached = true;
    for (size_t nth = 1; was_reached; nth++) {
        test_graph *g = graph_of(*state, "even_length", ONE_FLOAT_RESULT "(f32{1,2})", LITERALS_CONSTANT);
        const TF_Output output = test_graph_output(g, "m");
        TF_Tensor *result = NULL;
        test_graph_open_session(g);
        tfc_fail_allocation(nth);
        TF_SessionRun(g->session, NULL, NULL, NULL, 0, &output, &result, 1, NULL, 0, NULL, g->status);
        was_reached = tfc_fail_allocation(0) == 0;
        if (!result)
            expect_error(g->status, TF_RESOURCE_EXHAUSTED, "");
        TF_DeleteTensor(result);
        assert_true(case_passes(g, "f32{-1,-2}"));
    }
}

int main(void) {
    glob_t folders;
    if (glob(TEST_DATA "/jax/?.*", 0, NULL, &folders) != 0)
        return EXIT_FAILURE;
    int failures = 0;
    for (size_t i = 0; i < folders.gl_pathc; i++) {
        const struct CMUnitTest tests[] = {
            cmocka_unit_test_prestate(results_are_those_of_jax, folders.gl_pathv[i]),
            cmocka_unit_test_prestate(refusals_name_their_cause, folders.gl_pathv[i]),
            cmocka_unit_test_prestate(checks_can_be_disabled, folders.gl_pathv[i]),
            cmocka_unit_test_prestate(a_module_that_is_cut_short_is_refused, folders.gl_pathv[i]),
            cmocka_unit_test_prestate(the_graph_gains_no_functions, folders.gl_pathv[i]),
            cmocka_unit_test_prestate(a_module_calls_back_by_number, folders.gl_pathv[i]),
            cmocka_unit_test_prestate(any_allocation_may_fail, folders.gl_pathv[i]),
        };
        failures += cmocka_run_group_tests_name(folders.gl_pathv[i], tests, NULL, NULL);
    }
    globfree(&folders);
    return failures;
}
