/* What belongs to the host: its output, threads, signals, locale, floating-point mode, address space and stack. */
#include <fenv.h>
#include <locale.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "host.h"
#include "support/files.h"
#include "support/traps.h"

/* Does what makes TensorFlow and the optional libraries talk. */
static void make_noise(void) {
    assert_true(freopen("output", "a", stdout) && freopen("output", "a", stderr));
    classify_digits(2);
    test_graph *g = test_graph_new("print = PrintV2 \"hello\"; stop = Assert false (1); quit = Abort;"
                                   "png = DecodePng \"\\x89PNG\\x0d\\n\\x1a\\n and no more\";"
                                   "jpeg = DecodeJpeg \"\\xff\\xd8\\xff\\xe0 and no more\";"
                                   "eig = Eig Tout=c128 f64[40,40]{nan}; regex = RegexFullMatch \"a\" \"(\"");
    expect_run(g, "", "^print", "");
    const char *const failing[] = {"^stop", "^quit", "png", "jpeg", "eig", "regex"};
    for (size_t i = 0; i < sizeof failing / sizeof *failing; i++) {
        tensor_set results = test_graph_run(g, "", failing[i]);
        tensor_set_clear(&results);
    }
    assert_null(tfc_model_open("absent", NULL, g->status));
    test_graph_free(g);
}

static void expect_output(const char *want) {
    expect_in_child(make_noise);
    char *output = read_test_file("output", &(size_t){0});
    assert_string_equal(output, want);
    free(output);
}

static void nothing_is_printed_unless_asked(void **state) {
    (void)state;
    unsetenv("TFC_LOG");
    expect_output("");
    setenv("TFC_LOG", "1", true);
    expect_output("hello\n");
    unsetenv("TFC_LOG");
}

static void use_one_thread(void) {
    const int before = thread_count();
    cpu_set_t cpus_before, cpus_after;
    sched_getaffinity(0, sizeof cpus_before, &cpus_before);
    test_graph *g = layer_graph();
    test_graph_add(g, "d = MatMul f64[200,200] f64[200,200]; q = Qr d");
    open_session(g, 1, 0);
    tensor_set results = test_graph_run(g, "x=f32[256,64]", "y q");
    expect_ok(g->status);
    assert_int_equal(thread_count(), before);
    sched_getaffinity(0, sizeof cpus_after, &cpus_after);
    assert_true(CPU_EQUAL(&cpus_before, &cpus_after));
    tensor_set_clear(&results);
    test_graph_free(g);
}

static void one_thread_means_one_even_in_openblas(void **state) {
    (void)state;
#ifdef TFC_WITHOUT_OPENBLAS
    skip();
#endif
    expect_in_child(use_one_thread);
}

static void signals_reach_only_the_hosts_threads(void **state) {
    (void)state;
    test_graph *g = layer_graph();
    open_session(g, 3, 0);
    tensor_set results = test_graph_run(g, "x=f32[256,64]", "y");
    assert_true(thread_count() >= 3);
    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &one, NULL);
    kill(getpid(), SIGUSR1); /* It would end the process, if any thread took it. */
    assert_int_equal(sigwaitinfo(&one, NULL), SIGUSR1);
    tensor_set_clear(&results);
    test_graph_free(g);
}

static void note_thread(void *data, size_t size, void *thread) {
    (void)size;
    *(pthread_t *)thread = pthread_self();
    free(data);
}

static void a_deallocator_runs_when_the_caller_deletes_the_tensor(void **state) {
    (void)state;
    test_graph *g = layer_graph();
    test_graph_add(g, "v = VariableV2 dtype=f32 shape=<256,64>; kept = Assign v x; both = Identity x ^kept ^y");
    open_session(g, 3, 0);
    const size_t size = sizeof(float[256][64]);
    pthread_t thread = 0;
    void *data = memset(aligned_alloc(64, size), 0, size);
    TF_Tensor *x = TF_NewTensor(TF_FLOAT, (int64_t[]){256, 64}, 2, data, size, note_thread, &thread);
    TF_Tensor *result = run_once(g, "x", x, "both", g->status);
    expect_ok(g->status);
    assert_true(thread == 0);
    TF_DeleteTensor(x);
    assert_true(pthread_equal(thread, pthread_self()));
    TF_DeleteTensor(result);
    test_graph_free(g);
}

#define TEXT_MODEL                                                                                                     \
    "node { name: 'y' op: 'Const' attr { key: 'dtype' value { type: DT_FLOAT } } attr { key: 'value' value { tensor {" \
    " dtype: DT_FLOAT tensor_shape { dim { size: 4 } } float_val: [0.7, 1e99, -INF, 2.5] } } } }"

static TF_Tensor *run_text_model(TF_Status *status) {
    tfc_model *model = tfc_model_open_memory(&(tfc_model_file){"g", TEXT_MODEL, strlen(TEXT_MODEL)}, 1, NULL, status);
    expect_ok(status);
    tfc_value y = {"y"};
    tfc_model_run(model, NULL, NULL, 0, &y, 1, status);
    tfc_model_close(model);
    return y.tensor;
}

/* Turkish has a decimal comma, letters past ASCII, and an I whose small form is not i. */
static void speak_turkish(void) {
    assert_int_equal(system("localedef -i tr_TR -f ISO-8859-9 ./decimal_comma"), 0); /* NOLINT(cert-env33-c) */
    setenv("LOCPATH", ".", true);
    test_graph *g = test_graph_new("a = AsString precision=2 1.5; b = StringToNumber str{\"2.5\",\"INF\"};"
                                   "c = StringLower \"I\\xc7\"; d = StringFormat (f32{0.25});"
                                   "e = DecodeCSV str{\"1.5,2\"} (f32[0] f32[0]); f = RegexFullMatch \"I\" \"(?i)i\"");
    assert_non_null(setlocale(LC_ALL, "decimal_comma"));
    tensor_set results = test_graph_run(g, "", "a b c d e f");
    expect_ok(g->status);
    TF_Tensor *parsed = run_text_model(g->status);
    assert_string_equal(localeconv()->decimal_point, ",");

    setlocale(LC_ALL, "C");
    const char *const want[] = {"\"1.50\"", "f32{2.5,inf}", "\"i\\xc7\"", "\"[0.25]\"", "f32{1.5}", "true"};
    for (int i = 0; i < results.count; i++)
        expect_tensor(results.tensors[i], want[i]);
    expect_tensor(parsed, "f32{0.7,inf,-inf,2.5}");
}

static void the_locale_changes_nothing(void **state) {
    (void)state;
#ifndef __GLIBC__
    skip(); /* Only glibc reads what localedef writes. */
#endif
    expect_in_child(speak_turkish);
}

static void compute_in_mode(int rounding, int traps, TF_Tensor *results[3]) {
    test_graph *g = layer_graph();
    test_graph_add(g, "third = Mean f32[3] 0; s = Mul y third; z = Erf s");
    TF_Tensor *x = test_tensor("f32[256,64]");
    TF_Output from = test_graph_output(g, "x"), to = test_graph_output(g, "z"), gradient;
    fesetround(rounding);
    feclearexcept(FE_ALL_EXCEPT);
    const int enabled = enable_traps(traps);

    TF_AddGradients(g->graph, &to, 1, &from, 1, NULL, g->status, &gradient);
    expect_ok(g->status);
    open_session(g, 3, 0);
    TF_SessionRun(g->session, NULL, &from, &x, 1, (TF_Output[]){to, gradient}, results, 2, NULL, 0, NULL, g->status);
    results[2] = run_text_model(g->status);
    classify_digits(1);

    assert_true(fegetround() == rounding && enabled_traps() == enabled);
    fesetenv(FE_DFL_ENV);
    TF_DeleteTensor(x);
    test_graph_free(g);
}

static void the_floating_point_mode_changes_no_bit(void **state) {
    (void)state;
    TF_Tensor *usual[3], *upward[3];
    compute_in_mode(FE_TONEAREST, 0, usual);
    compute_in_mode(FE_UPWARD, FE_DIVBYZERO | FE_INVALID | FE_OVERFLOW | FE_UNDERFLOW, upward);
    for (int i = 0; i < 3; i++) {
        assert_true(have_same_bits(usual[i], upward[i]));
        TF_DeleteTensor(usual[i]);
        TF_DeleteTensor(upward[i]);
    }
}

static void classify_in_200_mb(void) {
    assert_int_equal(setrlimit(RLIMIT_AS, &(struct rlimit){200000000, 200000000}), 0);
    classify_digits(64);
}

static void a_small_address_space_is_enough(void **state) {
    (void)state;
#ifdef TFC_EMULATED
    skip(); /* qemu ignores the limit. */
#endif
    if (IS_SANITIZED)
        skip();
    expect_in_child(classify_in_200_mb);
}

static void classify_on_the_caller(void) {
    classify_digits(1);
}

static void a_small_stack_is_enough(void **state) {
    (void)state;
    expect_on_small_stack(classify_on_the_caller);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_small_address_space_is_enough),
        cmocka_unit_test(a_small_stack_is_enough),
        scratch_test(nothing_is_printed_unless_asked),
        scratch_test(the_locale_changes_nothing),
        cmocka_unit_test(one_thread_means_one_even_in_openblas),
        cmocka_unit_test(signals_reach_only_the_hosts_threads),
        cmocka_unit_test(a_deallocator_runs_when_the_caller_deletes_the_tensor),
        cmocka_unit_test(the_floating_point_mode_changes_no_bit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
