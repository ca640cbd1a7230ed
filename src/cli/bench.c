/* tfc bench: how long a model takes to load and to run, and how much memory it needs. */
#include <stdlib.h>

#include "accuracy.h"
#include "os.h"
#include "print.h"
#include "profile.h"
#include "tensors.h"

/* Past the second, samples would take memory and say nothing new. */
enum { FEWEST_RUNS = 3, MOST_RUNS = 200000, MOST_PROFILED_RUNS = 200 };

typedef struct timings {
    double load, first_run; /* In seconds. */
    double *runs;           /* Sorted. */
    size_t run_count;
    double peak_bytes;
} timings;

static double time_run(tfc_model *model, run_values *values) {
    double start = seconds_now();
    run_model(model, values);
    delete_outputs(values);
    return seconds_now() - start;
}

static int compare_seconds(const void *a, const void *b) {
    double x = *(const double *)a;
    double y = *(const double *)b;
    return (x > y) - (x < y);
}

static void measure(tfc_model *model, run_values *values, double seconds, timings *t) {
    t->first_run = time_run(model, values);
    time_run(model, values);
    t->peak_bytes = peak_resident_bytes();
    t->runs = allocate(MOST_RUNS, sizeof *t->runs);
    for (double end = seconds_now() + seconds;
         t->run_count < FEWEST_RUNS || (t->run_count < MOST_RUNS && seconds_now() < end);)
        t->runs[t->run_count++] = time_run(model, values);
    qsort(t->runs, t->run_count, sizeof *t->runs, compare_seconds);
}

/* The least time, in microseconds, within which that share of the runs ended. */
static double percentile(const timings *t, size_t percent) {
    const size_t rank = (t->run_count * percent + 99) / 100;
    return 1e6 * t->runs[rank > 0 ? rank - 1 : 0];
}

static void print_summary(const run_values *values, const timings *t) {
    for (int i = 0; i < values->input_count; i++) {
        layout storage;
        char *type = describe_port(layout_of(values->inputs[i].tensor, &storage));
        fputs("input      ", stdout);
        print_name(stdout, values->inputs[i].key);
        printf("  %s\n", type);
        free(type);
    }
    printf("load       %.2f ms\nfirst run  %.2f ms\n", 1e3 * t->load, 1e3 * t->first_run);
    const time_unit unit = time_unit_for(percentile(t, 50));
    printf("latency    min %.2f, median %.2f, p90 %.2f, p99 %.2f, max %.2f %s in %zu runs\n",
           percentile(t, 0) / unit.microseconds, percentile(t, 50) / unit.microseconds,
           percentile(t, 90) / unit.microseconds, percentile(t, 99) / unit.microseconds,
           percentile(t, 100) / unit.microseconds, unit.name, t->run_count);
    fputs("memory     ", stdout);
    print_byte_count(t->peak_bytes);
    puts(" at the process's peak");
}

static void print_summary_as_json(const timings *t) {
    printf("{\"load_ms\": %.3f, \"first_run_ms\": %.3f, \"peak_bytes\": %.0f, \"runs\": %zu, ", 1e3 * t->load,
           1e3 * t->first_run, t->peak_bytes, t->run_count);
    printf("\"latency_us\": {\"min\": %.3f, \"p50\": %.3f, \"p90\": %.3f, \"p99\": %.3f, \"max\": %.3f}",
           percentile(t, 0), percentile(t, 50), percentile(t, 90), percentile(t, 99), percentile(t, 100));
}

int bench_command(const arguments *args) {
    double start = seconds_now();
    tfc_model *model = open_model(args, false);
    timings t = {.load = seconds_now() - start};
    run_values values = gather_values(model, args, true);
    measure(model, &values, args->seconds, &t);
    if (args->trace)
        write_trace(model, &values, args->trace);

    if (args->json)
        print_summary_as_json(&t);
    else
        print_summary(&values, &t);
    print_accuracy(&values, args);
    size_t profiled = t.run_count / 4 + 1;
    print_profile(model, &values, profiled < MOST_PROFILED_RUNS ? profiled : MOST_PROFILED_RUNS, args);
    fputs(args->json ? "}\n" : "", stdout);
    free(t.runs);
    free_values(&values);
    tfc_model_close(model);
    return EXIT_SUCCESS;
}
