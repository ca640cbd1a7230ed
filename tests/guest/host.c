/* Children, threads, memory and sessions for the tests of docs/reliability.md. */
#include "host.h"

#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/files.h"
#include "support/must.h"

enum { SECONDS_UNTIL_HUNG = 300, SMALL_STACK = 256 * 1024 };

static void (*present_check)(void);

/* Otherwise a failed assertion would jump back into a copy of the test runner. */
static void abort_on_failure(void) {
    setenv("CMOCKA_TEST_ABORT", "1", true);
}

void expect_in_child(void (*check)(void)) {
    fflush(NULL);
    const pid_t child = fork();
    if (child == 0) {
        abort_on_failure();
        alarm(SECONDS_UNTIL_HUNG);
        check();
        fflush(NULL);
        _exit(0);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

static void *call_check(void *unused) {
    present_check();
    return unused;
}

static void start_small_thread(void) {
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, (size_t)SMALL_STACK * (IS_SANITIZED ? 4 : 1));
    assert_int_equal(pthread_create(&thread, &attributes, call_check, NULL), 0);
    pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
}

void expect_on_small_stack(void (*check)(void)) {
    present_check = check;
    expect_in_child(start_small_thread);
}

int thread_count(void) {
    return count_test_files("/proc/self/task");
}

size_t heap_in_use(void) {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    extern size_t __sanitizer_get_current_allocated_bytes(void);
    return __sanitizer_get_current_allocated_bytes();
#elif defined(__GLIBC__)
    const struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
#else
    skip(); /* musl keeps no such count. */
    return 0;
#endif
}

void limit_growth(size_t mib) {
    if (IS_SANITIZED)
        return;
    char pages[32];
    FILE *sizes = fopen("/proc/self/statm", "r");
    if (!sizes || !fgets(pages, sizeof pages, sizes))
        die("cannot read the size of the process");
    fclose(sizes);
    const rlim_t most = strtoull(pages, NULL, 10) * (rlim_t)getpagesize() + (mib << 20);
    assert_int_equal(setrlimit(RLIMIT_AS, &(struct rlimit){most, most}), 0);
}

void open_session(test_graph *g, int threads, int timeout_ms) {
    enum { INTRA_OP_THREADS = 2 << 3, INTER_OP_THREADS = 5 << 3, OPERATION_TIMEOUT = 11 << 3 };
    assert_true(threads < 128 && timeout_ms < 128);
    const char config[] = {INTRA_OP_THREADS, (char)threads,     INTER_OP_THREADS,
                           (char)threads,    OPERATION_TIMEOUT, (char)timeout_ms};
    TF_SessionOptions *options = TF_NewSessionOptions();
    TF_SetConfig(options, config, sizeof config, g->status);
    expect_ok(g->status);
    TF_DeleteSession(g->session, g->status);
    g->session = TF_NewSession(g->graph, options, g->status);
    expect_ok(g->status);
    TF_DeleteSessionOptions(options);
}

TF_Operation *add_unordered(test_graph *g, const char *statements) {
    g->last_stateful = NULL;
    return test_graph_add(g, statements);
}

void define_endless_loop(test_graph *g) {
    test_graph_define(g, "forever", "i", "i = Placeholder dtype=i32; r = Equal i i", "r");
    test_graph_define(g, "same", "i", "i = Placeholder dtype=i32; r = Neg i", "r");
}

test_graph *layer_graph(void) {
    return test_graph_new("x = Placeholder dtype=f32 shape=<?,64>; m = MatMul x f32[64,256]; t = Tanh m; y = Sum t 0");
}

TF_Tensor *run_once(const test_graph *g, const char *feed, TF_Tensor *value, const char *fetch, TF_Status *status) {
    const TF_Output input = feed ? test_graph_output(g, feed) : (TF_Output){0}, output = test_graph_output(g, fetch);
    TF_Tensor *result;
    TF_SessionRun(g->session, NULL, &input, &value, feed != NULL, &output, &result, 1, NULL, 0, NULL, status);
    return result;
}

bool have_same_bits(const TF_Tensor *a, const TF_Tensor *b) {
    return a && b && TF_TensorByteSize(a) == TF_TensorByteSize(b) &&
           memcmp(TF_TensorData(a), TF_TensorData(b), TF_TensorByteSize(a)) == 0;
}

tfc_model *model_of(const test_graph *g, tfc_model_options options) {
    TF_Buffer *def = TF_NewBuffer();
    TF_GraphToGraphDef(g->graph, def, g->status);
    tfc_model *model = tfc_model_open_memory(&(tfc_model_file){"g", def->data, def->length}, 1, &options, g->status);
    TF_DeleteBuffer(def);
    return model;
}

void classify_digits(int threads) {
    TF_Status *status = TF_NewStatus();
    tfc_model *model = tfc_model_open(DIGITS "/saved_model", &(tfc_model_options){.threads = threads}, status);
    expect_ok(status);
    tfc_value images = {NULL, test_tensor("f32[32,16,16,1]{0.5}")}, scores = {0};
    tfc_model_run(model, NULL, &images, 1, &scores, 1, status);
    expect_ok(status);
    assert_int_equal(tensor_count(scores.tensor), 32 * 10);
    TF_DeleteTensor(images.tensor);
    TF_DeleteTensor(scores.tensor);
    tfc_model_close(model);
    TF_DeleteStatus(status);
}
