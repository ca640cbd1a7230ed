#include "timing.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "support/must.h"

double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static double seconds_each(void (*work)(void *), void *context, long calls) {
    const double start = seconds_now();
    for (long i = 0; i < calls; i++)
        work(context);
    return (seconds_now() - start) / (double)calls;
}

static int compare_doubles(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

double median_microseconds(void (*work)(void *), void *context, double seconds) {
    enum { WARM_UP = 3, LEAST_SAMPLES = 7, MOST_SAMPLES = 1000 };
    seconds_each(work, context, WARM_UP);
    const long batch = 1 + (long)(seconds / MOST_SAMPLES / seconds_each(work, context, WARM_UP));
    const double end = seconds_now() + seconds;
    double samples[MOST_SAMPLES];
    size_t count = 0;
    while (count < LEAST_SAMPLES || (count < MOST_SAMPLES && seconds_now() < end))
        samples[count++] = seconds_each(work, context, batch);
    qsort(samples, count, sizeof *samples, compare_doubles);
    return samples[count / 2] * 1e6;
}

void require(const TF_Status *status) {
    if (TF_GetCode(status) != TF_OK)
        die("%s", TF_Message(status));
}

enum { CONFIG_SIZE = 13 };

/* Writes a ConfigProto. */
static void write_config(int threads, unsigned char *config) {
    enum { INTRA_OP_THREADS = 2 << 3, INTER_OP_THREADS = 5 << 3 };
    config[0] = INTRA_OP_THREADS;
    config[1] = (unsigned char)threads;
    config[2] = INTER_OP_THREADS;
    memset(config + 3, 0xff, CONFIG_SIZE - 4); /* With the last byte, the varint -1. */
    config[CONFIG_SIZE - 1] = 1;
}

TF_SessionOptions *new_options(int threads, TF_Status *status) {
    unsigned char config[CONFIG_SIZE];
    write_config(threads, config);
    TF_SessionOptions *options = TF_NewSessionOptions();
    TF_SetConfig(options, config, sizeof config, status);
    require(status);
    return options;
}

TFE_Context *new_eager_context(int threads, TF_Status *status) {
    unsigned char config[CONFIG_SIZE];
    write_config(threads, config);
    TFE_ContextOptions *options = TFE_NewContextOptions();
    TFE_ContextOptionsSetConfig(options, config, sizeof config, status);
    TFE_Context *context = TFE_NewContext(options, status);
    require(status);
    TFE_DeleteContextOptions(options);
    return context;
}

void run_once(void *run) {
    timed_run *r = run;
    const int fetches = r->fetch.index >= 0;
    TF_DeleteTensor(r->result);
    TF_SessionRun(r->session, NULL, r->feeds.outputs, r->feeds.tensors, r->feeds.count, &r->fetch, &r->result, fetches,
                  (const TF_Operation *const *)&r->fetch.oper, !fetches, NULL, r->status);
    require(r->status);
}
