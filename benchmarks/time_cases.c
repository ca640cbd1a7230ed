/* time_cases THREADS SECONDS graph|eager: reads op cases, one a line, and prints the microseconds of a run of each, or
 * "nan" if the library refuses it. With 0 seconds it runs each once. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "ops/runner/eager.h"
#include "support/must.h"
#include "timing.h"

/* An enlarged case may ask for any amount of memory, and one that waits on a queue may never end. */
enum { MOST_SECONDS = 3, MOST_BYTES = 1 << 30 };

static double measure(void (*work)(void *), void *context, double seconds, const TF_Status *status) {
    enum { TRIES = 3 };
    work(context);
    double time = seconds > 0 ? INFINITY : 0;
    for (int i = 0; i < TRIES && time > seconds; i++) { /* A long run is not worth many samples. */
        const double start = seconds_now();
        work(context);
        time = fmin(time, seconds_now() - start);
    }
    const double microseconds = time < seconds ? median_microseconds(work, context, seconds) : time * 1e6;
    return TF_GetCode(status) == TF_OK ? microseconds : NAN;
}

typedef struct graph_run {
    test_graph *g;
    tensor_set fetches;
    const TF_Operation *targets[TEST_MAX_TENSORS];
    int target_count;
} graph_run;

static void run_graph(void *context) {
    graph_run *r = context;
    const tensor_set *feeds = &r->g->fed_literals;
    if (TF_GetCode(r->g->status) != TF_OK)
        return;
    TF_SessionRun(r->g->session, NULL, feeds->outputs, feeds->tensors, feeds->count, r->fetches.outputs,
                  r->fetches.tensors, r->fetches.count, r->targets, r->target_count, NULL, r->g->status);
    for (int i = 0; i < r->fetches.count; i++)
        TF_DeleteTensor(r->fetches.tensors[i]);
}

static void request(graph_run *r, TF_Operation *node) {
    if (r->target_count == TEST_MAX_TENSORS)
        die("more than %d results", TEST_MAX_TENSORS);
    r->targets[r->target_count++] = node;
    for (TF_Output output = {node, 0}; output.index < TF_OperationNumOutputs(node); output.index++)
        if (TF_OperationOutputType(output) != TF_RESOURCE && TF_OperationOutputType(output) != TF_VARIANT)
            tensor_set_add(&r->fetches, output, NULL);
}

/* Every tensor is fed, so that neither library folds the case away. */
static double time_graph(const term *program, const TF_SessionOptions *options, double seconds) {
    graph_run r = {.g = test_graph_new("")};
    r.g->literals = LITERALS_FED;
    for (size_t i = 0; i < program->count && TF_GetCode(r.g->status) == TF_OK; i++) {
        TF_Operation *node = test_graph_add_statement(r.g, &program->items[i]);
        if (node && !program->items[i].items[0].key)
            request(&r, node);
    }
    if (TF_GetCode(r.g->status) == TF_OK)
        r.g->session = TF_NewSession(r.g->graph, options, r.g->status);
    const double time = measure(run_graph, &r, seconds, r.g->status);
    test_graph_free(r.g);
    return time;
}

static void run_eagerly(void *run) {
    eager_run_execute(run, NULL);
}

static double time_eagerly(const term *program, int threads, double seconds) {
    TF_Status *status = TF_NewStatus();
    TFE_Context *context = new_eager_context(threads, status);
    eager_run *run = eager_run_new(program, context, status);
    const double time = measure(run_eagerly, run, seconds, status);
    eager_run_free(run);
    TFE_DeleteContext(context);
    TF_DeleteStatus(status);
    return time;
}

int main(int argc, char **argv) {
    if (argc != 4)
        die("usage: time_cases THREADS SECONDS graph|eager");
    const int threads = (int)strtol(argv[1], NULL, 10);
    const double seconds = strtod(argv[2], NULL);
    const bool is_eager = strcmp(argv[3], "eager") == 0;
    setrlimit(RLIMIT_DATA, &(struct rlimit){MOST_BYTES, MOST_BYTES});
    TF_Status *status = TF_NewStatus();
    TF_SessionOptions *options = new_options(threads, status);
    char *line = NULL;
    for (size_t size = 0; getline(&line, &size, stdin) > 0;) {
        alarm(MOST_SECONDS + (unsigned)seconds);
        line[strcspn(line, "\n")] = '\0';
        term program = parse_statements(line);
        printf("%f\n", is_eager ? time_eagerly(&program, threads, seconds) : time_graph(&program, options, seconds));
        fflush(stdout);
        term_free(&program);
    }
    free(line);
    TF_DeleteSessionOptions(options);
    TF_DeleteStatus(status);
    return 0;
}
