/* time_model THREADS SECONDS CALLERS SAVED_MODEL FEED FETCH: FEED is as "x:0=f32[1,8]", and its bytes come from
 * stdin. Prints a line, and then the result's bytes. The line has the clock's reading at the first result, the peak
 * resident megabytes, and the microseconds a run; with several callers, that is the time between results. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/must.h"
#include "timing.h"

typedef struct caller {
    pthread_t thread;
    timed_run run;
    double end;
    long runs;
} caller;

static void *keep_running(void *context) {
    caller *c = context;
    for (; seconds_now() < c->end; c->runs++)
        run_once(&c->run);
    return NULL;
}

static double microseconds_between_results(const timed_run *run, size_t count, double seconds) {
    caller *callers = must_allocate(count * sizeof *callers);
    const double start = seconds_now();
    for (size_t i = 0; i < count; i++) {
        callers[i] = (caller){.run = {run->session, run->feeds, run->fetch, TF_NewStatus()}, .end = start + seconds};
        if (pthread_create(&callers[i].thread, NULL, keep_running, &callers[i]) != 0)
            die("a thread does not start");
    }
    long runs = 0;
    for (size_t i = 0; i < count; i++) {
        pthread_join(callers[i].thread, NULL);
        runs += callers[i].runs;
        TF_DeleteTensor(callers[i].run.result);
        TF_DeleteStatus(callers[i].run.status);
    }
    free(callers);
    return (seconds_now() - start) / (double)runs * 1e6;
}

/* Not getrusage, whose figure starts from that of the parent process. */
static double peak_megabytes(void) {
    FILE *status = fopen("/proc/self/status", "r");
    char line[256];
    double kilobytes = 0;
    while (status && fgets(line, sizeof line, status))
        if (strncmp(line, "VmHWM:", 6) == 0)
            kilobytes = strtod(line + 6, NULL);
    if (status)
        fclose(status);
    return kilobytes / 1024;
}

int main(int argc, char **argv) {
    if (argc != 7)
        die("usage: time_model THREADS SECONDS CALLERS SAVED_MODEL FEED FETCH");
    const double seconds = strtod(argv[2], NULL);
    const size_t callers = strtoul(argv[3], NULL, 10);
    test_graph *g = test_graph_new("");
    TF_SessionOptions *options = new_options((int)strtol(argv[1], NULL, 10), g->status);
    g->session =
        TF_LoadSessionFromSavedModel(options, NULL, argv[4], (const char *[]){"serve"}, 1, g->graph, NULL, g->status);
    require(g->status);

    term feed = parse_terms(argv[5]);
    TF_Tensor *input = tensor_new(feed.items->type, &feed.items->shape);
    if (fread(TF_TensorData(input), TF_TensorByteSize(input), 1, stdin) != 1)
        die("stdin has too few bytes for the feed");
    timed_run run = {g->session, .fetch = test_graph_output(g, argv[6]), .status = g->status};
    tensor_set_add(&run.feeds, test_graph_output(g, feed.items->key), input);
    run_once(&run);
    const double first_result = seconds_now();
    const double microseconds = callers > 1 ? microseconds_between_results(&run, callers, seconds)
                                            : median_microseconds(run_once, &run, seconds);
    printf("%f %f %f\n", first_result, peak_megabytes(), microseconds);
    fwrite(TF_TensorData(run.result), TF_TensorByteSize(run.result), 1, stdout);

    TF_DeleteTensor(run.result);
    tensor_set_clear(&run.feeds);
    term_free(&feed);
    TF_DeleteSessionOptions(options);
    test_graph_free(g);
    return 0;
}
