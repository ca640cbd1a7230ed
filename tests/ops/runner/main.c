/* Checks, records or lists a file of op cases. A child process does the work, so a crash costs one case. */
#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "results.h"
#include "support/must.h"

#define USAGE "usage: op_runner [--filter TEXT] [--no-fork] FILE... | --record FILE | --list FILE..."

/* TensorFlow waits for ever on some variations of the queue cases, so recording has less patience. */
enum { SECONDS_PER_CASE = 60, SECONDS_PER_RECORDING = 10 };

typedef struct {
    int record, list, no_fork;
    const char *filter;
} options;

/* Shared with the child. */
typedef struct {
    size_t next, passed, skipped, failed;
} progress;

static void write_case(const op_case *c, const char *result) {
    printf("%s" RESULT_MARK "%s\n", c->source, result);
    fflush(stdout);
}

/* Writes nothing until the case has survived. */
static bool record_whole(const case_file *file, const op_case *c) {
    char *result = NULL;
    size_t size;
    FILE *out = open_memstream(&result, &size);
    const bool recorded = record_case(file, c, out);
    fclose(out);
    write_case(c, result);
    free(result);
    return recorded;
}

static void work(const case_file *file, const options *o, progress *p) {
    for (; p->next < file->count; p->next++) {
        const op_case *c = &file->cases[p->next];
        if (!o->record && !strstr(c->statements, o->filter))
            continue;
        alarm(o->no_fork ? 0 : o->record ? SECONDS_PER_RECORDING : SECONDS_PER_CASE);
        verdict result = CASE_SKIPPED;
        if (o->record)
            result = record_whole(file, c) ? CASE_PASSED : CASE_FAILED;
        else if (!c->result || strncmp(c->result, "skip=", strlen("skip=")) != 0)
            result = check_case(file, c);
        p->passed += result == CASE_PASSED;
        p->skipped += result == CASE_SKIPPED;
        p->failed += result == CASE_FAILED;
    }
}

static void report_lost_case(const case_file *file, const options *o, int status, progress *p) {
    const op_case *c = &file->cases[p->next++];
    const bool is_tensorflows_fault = o->record && WIFSIGNALED(status);
    name_case(is_tensorflows_fault ? "note" : "FAIL", file, c);
    fprintf(stderr, "%s\n", WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "stopped, for the reason above");
    if (o->record)
        write_case(c, is_tensorflows_fault ? "skip=\"TensorFlow crashes\"" : "unrecorded");
    *(is_tensorflows_fault ? &p->skipped : &p->failed) += 1;
}

static void supervise(case_file *file, const options *o, progress *p) {
    while (p->next < file->count) {
        fflush(stdout);
        const pid_t child = fork();
        if (child == 0) {
            work(file, o, p);
            case_file_free(file);
            exit(EXIT_SUCCESS);
        }
        int status;
        if (child < 0 || waitpid(child, &status, 0) < 0)
            die("cannot start a child process");
        if (p->next < file->count)
            report_lost_case(file, o, status, p);
        else if (status != 0) /* The leak checker speaks last. */
            p->failed++;
    }
}

static void run_file(const char *path, const options *o, progress *p) {
    case_file file = case_file_read(path);
    p->next = 0;
    if (o->list) {
        for (const op_case *c = file.cases; c < file.cases + file.count; c++, p->passed++)
            printf("%s: %s\n", comparison_names[c->how], c->statements);
    } else if (o->no_fork) {
        work(&file, o, p);
    } else {
        supervise(&file, o, p);
    }
    if (o->record)
        fputs(file.tail, stdout);
    case_file_free(&file);
}

int main(int argc, char **argv) {
    options o = {.filter = ""};
    const struct option known[] = {{"record", no_argument, &o.record, 1},
                                   {"list", no_argument, &o.list, 1},
                                   {"no-fork", no_argument, &o.no_fork, 1},
                                   {"filter", required_argument, NULL, 'f'},
                                   {0}};
    for (int option; (option = getopt_long(argc, argv, "", known, NULL)) != -1;) {
        if (option == '?')
            die(USAGE);
        o.filter = option == 'f' ? optarg : o.filter;
    }
    if (optind == argc)
        die(USAGE);
    progress *p = mmap(NULL, sizeof *p, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (p == MAP_FAILED)
        die("out of memory");
    for (int i = optind; i < argc; i++)
        run_file(argv[i], &o, p);
    if (!o.list)
        fprintf(stderr, "%zu %s, %zu skipped, %zu failed\n", p->passed, o.record ? "recorded" : "passed", p->skipped,
                p->failed);
    return p->failed || !p->passed ? EXIT_FAILURE : EXIT_SUCCESS;
}
