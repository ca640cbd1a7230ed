/* Each step is credited with the least that it took in any run, which is the figure that other programs disturb least.
 */
#include "profile.h"

#include <errno.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "print.h"

enum { SLOWEST_SHOWN = 10, NAME_WIDTH = 48 };

typedef struct tally {
    int64_t calls, nanoseconds;
    double flops;
} tally;

/* A step, or all the steps of one op. */
typedef struct row {
    uintptr_t id;
    char *op, *name, *output;
    tally this_run, best;
} row;

typedef struct table {
    row **rows;
    size_t count;
    void *tree;
} table;

static int compare_ids(const void *a, const void *b) {
    uintptr_t x = ((const row *)a)->id;
    uintptr_t y = ((const row *)b)->id;
    return (x > y) - (x < y);
}

static int compare_ops(const void *a, const void *b) {
    return strcmp(((const row *)a)->op, ((const row *)b)->op);
}

static int compare_times(const void *a, const void *b) {
    int64_t x = (*(row *const *)a)->best.nanoseconds;
    int64_t y = (*(row *const *)b)->best.nanoseconds;
    return (x < y) - (x > y);
}

/* A new row has the id and op of `wanted`. */
static row *find_or_add(table *t, const row *wanted, int (*compare)(const void *, const void *)) {
    row *const *found = tfind(wanted, &t->tree, compare);
    if (found)
        return *found;
    row *added = allocate(1, sizeof *added);
    *added = (row){wanted->id, format_text("%s", wanted->op)};
    if (!tsearch(added, &t->tree, compare))
        fail(EXIT_FAILURE, "out of memory");
    t->rows = grow(t->rows, t->count, sizeof(row *));
    t->rows[t->count++] = added;
    return added;
}

static void free_row(void *object) {
    row *r = object;
    free(r->op);
    free(r->name);
    free(r->output);
    free(r);
}

static void free_table(table *t) {
    free_tree(t->tree, free_row);
    free(t->rows);
}

static void add_tally(tally *sum, tally more) {
    *sum = (tally){sum->calls + more.calls, sum->nanoseconds + more.nanoseconds, sum->flops + more.flops};
}

static void record_step(void *context, const tfc_step_info *step) {
    row *r = find_or_add(context, &(row){step->id, (char *)step->op}, compare_ids);
    if (!r->name) {
        r->name = format_text("%s", step->name);
        r->output = step->output.dtype ? describe_port(&step->output) : format_text("-");
    }
    add_tally(&r->this_run, (tally){1, step->end_ns - step->start_ns, step->flops});
}

static void profile_once(tfc_model *model, run_values *values, tfc_step_callback callback, void *context) {
    tfc_model_profile(model, values->signature, values->inputs, values->input_count, values->outputs,
                      values->output_count, callback, context, status);
    check_status();
    delete_outputs(values);
}

static void end_run(table *steps) {
    for (size_t i = 0; i < steps->count; i++) {
        row *r = steps->rows[i];
        if (r->this_run.calls > 0 && (r->best.calls == 0 || r->this_run.nanoseconds < r->best.nanoseconds))
            r->best = r->this_run;
        r->this_run = (tally){0};
    }
}

/* A name is a path, whose last parts tell the most. */
static void print_short_name(const char *name) {
    const char *tail = name;
    while (strlen(tail) > NAME_WIDTH && strchr(tail, '/'))
        tail = strchr(tail, '/') + 1;
    fputs(tail == name ? "" : ".../", stdout);
    print_name(stdout, tail);
}

static void print_rows(const table *t, size_t most, const char *heading, int64_t total) {
    const time_unit unit = time_unit_for((double)total / 1e3 / SLOWEST_SHOWN); /* That of a slow step. */
    printf("\n%10s %6s %8s %6s  %s\n", unit.name, "%", "GFLOP/s", "calls", heading);
    for (size_t i = 0; i < t->count && i < most; i++) {
        const row *r = t->rows[i];
        double nanoseconds = (double)r->best.nanoseconds;
        printf("%10.2f %6.1f ", nanoseconds / 1e3 / unit.microseconds,
               total > 0 ? 100 * nanoseconds / (double)total : 0);
        if (r->best.flops > 0 && nanoseconds > 0)
            printf("%8.1f", r->best.flops / nanoseconds);
        else
            printf("%8s", "-");
        printf(" %6lld  ", (long long)r->best.calls);
        print_column(r->op, r->name ? 24 : 0);
        if (r->name) {
            printf(" %-24s ", r->output);
            print_short_name(r->name);
        }
        putchar('\n');
    }
}

static void print_rows_as_json(const table *t, const char *heading) {
    printf(", \"%s\": [", heading);
    for (size_t i = 0; i < t->count; i++) {
        const row *r = t->rows[i];
        printf("%s{\"op\": ", comma(i));
        print_json(stdout, r->op);
        if (r->name) {
            printf(", \"output\": \"%s\", \"name\": ", r->output);
            print_json(stdout, r->name);
        }
        printf(", \"calls\": %lld, \"us\": %.3f, \"flops\": %.0f}", (long long)r->best.calls,
               (double)r->best.nanoseconds / 1e3, r->best.flops);
    }
    putchar(']');
}

static void sort_by_time(table *t) {
    if (t->count > 0)
        qsort(t->rows, t->count, sizeof(row *), compare_times);
}

void print_profile(tfc_model *model, run_values *values, size_t runs, const arguments *args) {
    table steps = {0};
    for (size_t i = 0; i < runs; i++) {
        profile_once(model, values, record_step, &steps);
        end_run(&steps);
    }
    table ops = {0};
    int64_t total = 0;
    for (size_t i = 0; i < steps.count; i++) {
        add_tally(&find_or_add(&ops, steps.rows[i], compare_ops)->best, steps.rows[i]->best);
        total += steps.rows[i]->best.nanoseconds;
    }
    sort_by_time(&ops);
    if (args->json) {
        print_rows_as_json(&steps, "steps");
        print_rows_as_json(&ops, "ops");
    } else {
        if (!args->all_steps)
            sort_by_time(&steps);
        print_rows(&steps, args->all_steps ? SIZE_MAX : SLOWEST_SHOWN, args->all_steps ? "step" : "slowest steps",
                   total);
        print_rows(&ops, SIZE_MAX, "op", total);
    }
    free_table(&steps);
    free_table(&ops);
}

typedef struct trace {
    FILE *file;
    size_t events;
    int64_t origin;
} trace;

static void trace_step(void *context, const tfc_step_info *step) {
    trace *t = context;
    if (t->events == 0)
        t->origin = step->start_ns;
    fprintf(t->file,
            "%s\n{\"ph\": \"X\", \"pid\": 1, \"tid\": 1, \"ts\": %.3f, \"dur\": %.3f, \"name\": ", comma(t->events++),
            (double)(step->start_ns - t->origin) / 1e3, (double)(step->end_ns - step->start_ns) / 1e3);
    print_json(t->file, step->op);
    fprintf(t->file, ", \"args\": {\"flops\": %.0f, \"node\": ", step->flops);
    print_json(t->file, step->name);
    fputs("}}", t->file);
}

void write_trace(tfc_model *model, run_values *values, const char *path) {
    trace t = {fopen(path, "w")};
    if (t.file) {
        fputs("{\"traceEvents\": [", t.file);
        profile_once(model, values, trace_step, &t);
        fputs("\n]}\n", t.file);
    }
    if (!t.file || ferror(t.file) || fclose(t.file) != 0)
        fail(EXIT_FAILURE, "%s: %s", path, strerror(errno));
}
