/* The list of targets, and what their two drivers share. */
#include "target.h"

#include <glob.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "confine.h"
#include "support/files.h"
#include "support/must.h"

const fuzz_target *const fuzz_targets[] = {
    &op_target,           &graph_def_target,
    &saved_model_target,  &checkpoint_target,
    &tensor_proto_target, &text_format_target,
    &descriptors_target,  &example_target,
    &wav_target,          &npy_target,
    &regex_target,        &tokenizer_target,
    &stablehlo_target,    NULL,
};

void offer_files(const char *pattern, input_sink sink) {
    char *whole = must_format("%s/%s", TFC_SOURCE_DIR, pattern);
    glob_t found = {0};
    glob(whole, 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        size_t size;
        char *contents = read_test_file(found.gl_pathv[i], &size);
        offer(sink, (tfc_bytes){contents, size});
        free(contents);
    }
    globfree(&found);
    free(whole);
}

static void offer_each_line(void *sink, tfc_bytes text) {
    for (const char *line = text.data; *line;) {
        const size_t size = strcspn(line, "\n");
        if (size > 0 && *line != '#')
            offer(*(input_sink *)sink, (tfc_bytes){line, size});
        line += size + (line[size] == '\n');
    }
}

void offer_lines(const char *pattern, input_sink sink) {
    offer_files(pattern, (input_sink){offer_each_line, &sink});
}

void offer_findings(const fuzz_target *target, input_sink sink) {
    char *files = must_format("tests/fuzz/findings/%s/*", target->name);
    char *list = must_format("tests/fuzz/findings/%s.txt", target->name);
    offer_files(files, sink);
    offer_lines(list, sink);
    free(files);
    free(list);
}

void run_input(const fuzz_target *target, tfc_bytes input) {
    char *copy = must_allocate(input.size);
    tfc_copy(copy, input.data, input.size);
    renew_budget();
    target->run((tfc_bytes){copy, input.size});
    end_budget();
    free(copy);
}

void finding(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("finding: ", stderr);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    abort();
}
