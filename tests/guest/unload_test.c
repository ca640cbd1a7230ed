/* The shared library as a plug-in: loading it does nothing, and unloading it leaves nothing. */
#include <dlfcn.h>
#include <sched.h>
#include <signal.h>
#include <string.h>

#include "host.h"

#define LIBRARY TFC_BINARY_DIR "/libtfc.so"

static void *library;

/* The loaded library's function of that name, and not the one that this test is linked with. */
#define LOADED(function)                                                                                               \
    (((union {                                                                                                         \
         void *address;                                                                                                \
         __typeof__(&(function)) call;                                                                                 \
     }){dlsym(library, #function)})                                                                                    \
         .call)

static int signal_handler_count(void) {
    int count = 0;
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        count += sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_DFL;
    }
    return count;
}

static void run_a_model(void) {
    const int threads = thread_count();
    TF_Status *status = LOADED(TF_NewStatus)();
    tfc_model *model = LOADED(tfc_model_open)(DIGITS "/saved_model", &(tfc_model_options){.threads = 3}, status);
    const size_t size = sizeof(float[64][16][16]);
    tfc_value images = {NULL, LOADED(TF_AllocateTensor)(TF_FLOAT, (int64_t[]){64, 16, 16, 1}, 4, size)}, scores = {0};
    memset(LOADED(TF_TensorData)(images.tensor), 0, size);
    LOADED(tfc_model_run)(model, NULL, &images, 1, &scores, 1, status);
    assert_non_null(scores.tensor);
    assert_true(thread_count() >= threads + 2);
    LOADED(TF_DeleteTensor)(images.tensor);
    LOADED(TF_DeleteTensor)(scores.tensor);
    LOADED(tfc_model_close)(model);
    LOADED(TF_DeleteStatus)(status);
}

#define INVERSE                                                                                                        \
    "node { name: 'x' op: 'Placeholder' attr { key: 'dtype' value { type: DT_DOUBLE } } }"                             \
    "node { name: 'y' op: 'MatrixInverse' input: 'x' attr { key: 'T' value { type: DT_DOUBLE } } }"

/* With one thread this loads a private OpenBLAS, of which a process can hold only a few. */
static void invert_a_matrix(void) {
    TF_Status *status = LOADED(TF_NewStatus)();
    tfc_model *model = LOADED(tfc_model_open_memory)(&(tfc_model_file){"g", INVERSE, strlen(INVERSE)}, 1,
                                                     &(tfc_model_options){.threads = 1}, status);
    tfc_value x = {NULL, LOADED(TF_AllocateTensor)(TF_DOUBLE, (int64_t[]){1, 1}, 2, sizeof(double))}, y = {0};
    *(double *)LOADED(TF_TensorData)(x.tensor) = 4;
    LOADED(tfc_model_run)(model, NULL, &x, 1, &y, 1, status);
    assert_true(y.tensor && *(double *)LOADED(TF_TensorData)(y.tensor) == 0.25);
    assert_null(dlopen("libopenblas.so.0", RTLD_NOW | RTLD_NOLOAD));
    LOADED(TF_DeleteTensor)(x.tensor);
    LOADED(TF_DeleteTensor)(y.tensor);
    LOADED(tfc_model_close)(model);
    LOADED(TF_DeleteStatus)(status);
}

#if defined(TFC_WITHOUT_OPENBLAS) || defined(TFC_LINK_OPENBLAS)
enum { LOADS_OPENBLAS = false };
#else
enum { LOADS_OPENBLAS = true };
#endif

static void load_run_and_unload(void) {
    const int threads = thread_count(), handlers = signal_handler_count();
    library = dlopen(LIBRARY, RTLD_NOW);
    assert_non_null(library);
    assert_int_equal(thread_count(), threads);
    run_a_model();
    if (LOADS_OPENBLAS)
        invert_a_matrix();
    assert_int_equal(signal_handler_count(), handlers);
    assert_int_equal(dlclose(library), 0);
    assert_null(dlopen(LIBRARY, RTLD_NOW | RTLD_NOLOAD));
    /* The kernel lists a thread for a moment after it has been joined. */
    while (!IS_SANITIZED && thread_count() > threads)
        sched_yield();
}

static void do_nothing(void) {
}

static void cycle(void) {
    enum { WARM_UP = 10, CYCLES = 20, SLACK = 32 * 1024 };
    for (int i = 0; i < WARM_UP; i++)
        load_run_and_unload();
    const size_t before = heap_in_use();
    for (int i = 0; i < CYCLES; i++)
        load_run_and_unload();
    assert_in_range(heap_in_use(), 0, before + SLACK);
    expect_in_child(do_nothing); /* No fork handler is left behind. */
}

static void unloading_leaves_no_thread_memory_or_mapping(void **state) {
    (void)state;
#ifndef __GLIBC__
    skip(); /* musl never unloads a library. */
#endif
    expect_in_child(cycle);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(unloading_leaves_no_thread_memory_or_mapping)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
