/* A host that uses OpenBLAS too. Each test runs in a child, because loading it is for good. */
#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>

#include "host.h"

enum { SIZE = 256, ROW_MAJOR = 101, AS_IT_IS = 111 };

static test_graph *g;

static void factorise(int threads) {
    g = test_graph_new("x = Placeholder dtype=f64; m = MatMul x x; q = Qr m");
    open_session(g, threads, 0);
    tensor_set results = test_graph_run(g, "x=f64[200,200]", "q");
    expect_ok(g->status);
    tensor_set_clear(&results);
}

static void expect_untouched_library(void) {
    void *blas = dlopen("libopenblas.so.0", RTLD_NOW);
    assert_non_null(blas);
    int (*threads)(void) = (int (*)(void))dlsym(blas, "openblas_get_num_threads");
    int (*is_parallel)(void) = (int (*)(void))dlsym(blas, "openblas_get_parallel");
    cpu_set_t cpus;
    assert_int_equal(sched_getaffinity(0, sizeof cpus, &cpus), 0);
    assert_int_equal(threads() > 1, is_parallel() && CPU_COUNT(&cpus) > 1);

    typedef void gemm(int, int, int, int, int, int, double, const double *, int, const double *, int, double, double *,
                      int);
    static double tiny[SIZE * SIZE], product[SIZE * SIZE];
    for (int i = 0; i < SIZE * SIZE; i++)
        tiny[i] = 0x1p-520;
    ((gemm *)dlsym(blas, "cblas_dgemm"))(ROW_MAJOR, AS_IT_IS, AS_IT_IS, SIZE, SIZE, SIZE, 1, tiny, SIZE, tiny, SIZE, 0,
                                         product, SIZE);
    for (int i = 0; i < SIZE * SIZE; i++)
        assert_true(product[i] == SIZE * 0x1p-1040);
}

static void after_one_thread(void) {
    factorise(1);
    expect_untouched_library();
}

static void after_two_threads(void) {
    factorise(2);
    expect_untouched_library();
}

/* OpenBLAS stops its threads for a fork, and starts them again inside the next call. */
static void after_a_fork(void) {
    factorise(2);
    expect_in_child(after_two_threads);
}

static void it_keeps_its_threads_and_subnormals(void **state) {
    (void)state;
    expect_in_child(after_one_thread);
    expect_in_child(after_two_threads);
    expect_in_child(after_a_fork);
}

/* On some CPUs a small product allocates. */
static void *multiply(void *x) {
    TF_Status *status = TF_NewStatus();
    TF_DeleteTensor(run_once(g, "x", x, "m", status));
    TF_DeleteStatus(status);
    return NULL;
}

static long resident_pages(void) {
    char sizes[64];
    FILE *file = fopen("/proc/self/statm", "r");
    assert_true(file && fgets(sizes, sizeof sizes, file));
    fclose(file);
    char *second;
    (void)strtol(sizes, &second, 10);
    return strtol(second, NULL, 10);
}

static void call_from_many_threads(void) {
    enum { WARM_UP = 50, THREADS = 1000, SLACK_PAGES = 64 };
    factorise(1);
    TF_Tensor *x = test_tensor("f64[17,17]");
    long before = 0;
    for (int i = 0; i < WARM_UP + THREADS; i++) {
        if (i == WARM_UP)
            before = resident_pages();
        pthread_t thread;
        assert_true(pthread_create(&thread, NULL, multiply, x) == 0 && pthread_join(thread, NULL) == 0);
    }
    assert_in_range(resident_pages(), 0, before + SLACK_PAGES);
}

static void a_private_copy_keeps_nothing_for_threads_that_have_ended(void **state) {
    (void)state;
    if (IS_SANITIZED)
        skip();
    expect_in_child(call_from_many_threads);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_keeps_its_threads_and_subnormals),
        cmocka_unit_test(a_private_copy_keeps_nothing_for_threads_that_have_ended),
    };
#if defined(TFC_WITHOUT_OPENBLAS) || defined(TFC_EMULATED) || defined(__SANITIZE_THREAD__) || !defined(__GLIBC__)
    return 0; /* Only glibc has private copies, and the others cannot start threads after a fork. */
#endif
    unsetenv("OPENBLAS_NUM_THREADS");
    unsetenv("OMP_NUM_THREADS");
    return cmocka_run_group_tests(tests, NULL, NULL);
}
