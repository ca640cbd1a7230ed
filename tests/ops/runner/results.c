/* Records what a case gives, and checks a case against its record. */
#include "results.h"

#include <stdlib.h>
#include <string.h>

#include "digest.h"
#include "execute.h"
#include "support/must.h"

static const char *code_name(const TF_Status *status) {
    static const char *const names[] = {
        "OK",        "CANCELLED",      "UNKNOWN",           "INVALID_ARGUMENT",   "DEADLINE_EXCEEDED",
        "NOT_FOUND", "ALREADY_EXISTS", "PERMISSION_DENIED", "RESOURCE_EXHAUSTED", "FAILED_PRECONDITION",
        "ABORTED",   "OUT_OF_RANGE",   "UNIMPLEMENTED",     "INTERNAL",           "UNAVAILABLE",
        "DATA_LOSS", "UNAUTHENTICATED"};
    return names[TF_GetCode(status)];
}

void name_case(const char *word, const case_file *file, const op_case *c) {
    fprintf(stderr, "%s %s:%d: %.200s\n    ", word, file->path, c->line, c->statements);
}

/* Whether `known` has all that `vague` has. */
static bool refines(const test_shape *known, const test_shape *vague) {
    bool agrees = vague->rank < 0 || known->rank == vague->rank;
    for (int i = 0; i < vague->rank && agrees; i++)
        agrees = vague->dims[i] < 0 || vague->dims[i] == known->dims[i];
    return agrees;
}

/* A result's static shapes follow it, as fed=<?,3> and const=<?,3>, where they are vaguer than its shape. */
static bool static_shape_holds(const outcome *o, int index, const term *result, const term *end, run_mode mode,
                               FILE *why) {
    const test_shape actual = tensor_shape(o->results.tensors[index]), *inferred = &o->static_shapes[index];
    test_shape least = mode == MODE_UNSHAPED ? (test_shape){-1} : actual;
    for (const term *note = result + 1; note < end && note->key; note++)
        if (strcmp(note->key, mode_names[mode]) == 0)
            least = note->shape;
    const bool is_right = refines(&actual, inferred);
    if (is_right && refines(inferred, &least))
        return true;
    fputs("the static shape ", why);
    print_shape(why, inferred);
    fputs(is_right ? " is vaguer than " : " contradicts ", why);
    print_shape(why, is_right ? &least : &actual);
    return false;
}

static bool outcome_matches(const outcome *o, const term *record, comparison how, run_mode mode, FILE *why) {
    const term *error = term_find(record, "error"), *end = record->items + record->count;
    const char *want = error ? error->text : "OK";
    if (strcmp(code_name(o->status), want) != 0) {
        fprintf(why, "got %s (%.300s), want %s", code_name(o->status), TF_Message(o->status), want);
        return false;
    }
    int index = 0;
    for (const term *result = record->items; result < end; result++) {
        if (result->key || index++ >= o->results.count)
            continue;
        if (!digest_matches(o->results.tensors[index - 1], result, how, why) ||
            (mode != MODE_EAGER && !static_shape_holds(o, index - 1, result, end, mode, why))) {
            fprintf(why, ", in result %d", index - 1);
            return false;
        }
    }
    if (!error && index != o->results.count)
        fprintf(why, "got %d results, want %d", o->results.count, index);
    return error || index == o->results.count;
}

/* NULL if the outcome matches. Otherwise the reason, for free(). */
static char *mismatch(const outcome *o, const term *record, comparison how, run_mode mode) {
    char *reason = NULL;
    size_t size;
    FILE *why = open_memstream(&reason, &size);
    const bool matches = outcome_matches(o, record, how, mode, why);
    fclose(why);
    if (!matches)
        return reason;
    free(reason);
    return NULL;
}

static bool is_excepted(const term *record, run_mode mode) {
    const term *modes = term_find(record, "except");
    for (size_t i = 0; modes && i < modes->count; i++)
        if (strcmp(modes->items[i].text, mode_names[mode]) == 0)
            return true;
    return term_find(record, "skip") != NULL;
}

/* Only a build that lacks an optional library has this excuse. */
static bool needs_absent_library(const outcome *o) {
    if (!LACKS_LIBRARIES)
        return false;
    const char *message = TF_Message(o->status);
    return strstr(message, "built without") || strstr(message, "has no kernel for: ") ||
           strstr(message, ", from the package ");
}

verdict check_case(const case_file *file, const op_case *c) {
    if (!c->result || strcmp(c->result, "unrecorded") == 0) {
        name_case("FAIL", file, c);
        fputs("no result is recorded: run scripts/record-ops\n", stderr);
        return CASE_FAILED;
    }
    term program = parse_statements(c->statements), record = parse_terms(c->result);
    verdict result = CASE_PASSED;
    for (int mode = 0; mode < MODE_COUNT && result == CASE_PASSED; mode++) {
        if (is_excepted(&record, mode))
            continue;
        outcome *o = execute(&program, mode);
        char *reason = mismatch(o, &record, c->how, mode);
        if (reason)
            result = needs_absent_library(o) ? CASE_SKIPPED : CASE_FAILED;
        if (result == CASE_FAILED) {
            name_case("FAIL", file, c);
            fprintf(stderr, "%s: %s\n", mode_names[mode], reason);
        }
        free(reason);
        outcome_free(o);
    }
    term_free(&program);
    term_free(&record);
    return result;
}

static char *describe(outcome *const outcomes[MODE_COUNT], comparison how) {
    const outcome *fed = outcomes[MODE_FED];
    if (TF_GetCode(fed->status) != TF_OK)
        return must_format("error=%s", code_name(fed->status));
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    fputs(fed->results.count ? "" : "results=0", out);
    for (int i = 0; i < fed->results.count; i++) {
        const test_shape actual = tensor_shape(fed->results.tensors[i]);
        fputs(i ? " " : "", out);
        digest_write(out, fed->results.tensors[i], how);
        for (run_mode mode = MODE_FED; mode <= MODE_CONST; mode++) {
            if (TF_GetCode(outcomes[mode]->status) != TF_OK || shapes_equal(&actual, &outcomes[mode]->static_shapes[i]))
                continue;
            fprintf(out, " %s=", mode_names[mode]);
            print_shape(out, &outcomes[mode]->static_shapes[i]);
        }
    }
    fclose(out);
    return text;
}

/* Writes the result of the fed run, and lists the modes in which TensorFlow itself gives another. */
static void write_record(const case_file *file, const op_case *c, outcome *const outcomes[MODE_COUNT], FILE *out) {
    char *text = describe(outcomes, c->how);
    term record = parse_terms(text);
    fputs(text, out);
    int excepted = 0;
    for (run_mode mode = MODE_FED; mode < MODE_COUNT; mode++) {
        char *reason = mismatch(outcomes[mode], &record, c->how, mode);
        if (reason)
            fprintf(out, "%s%s", excepted++ ? "," : " except=[", mode_names[mode]);
        if (reason && mode != MODE_EAGER && !c->may_fail) {
            name_case("note", file, c);
            fprintf(stderr, "TensorFlow differs from itself when %s: %s\n", mode_names[mode], reason);
        }
        free(reason);
    }
    fputs(excepted ? "]" : "", out);
    term_free(&record);
    free(text);
}

/* libtfc may offer a type that TensorFlow does not, so that refusal is no result to hold it to. */
static bool lacks_type(const TF_Status *status, bool may_fail) {
    return strstr(TF_Message(status), "No OpKernel was registered") ||
           (!may_fail && strstr(TF_Message(status), "is not in the list of allowed values"));
}

bool record_case(const case_file *file, const op_case *c, FILE *out) {
    term program = parse_statements(c->statements);
    outcome *outcomes[MODE_COUNT] = {execute(&program, MODE_FED)};
    const TF_Status *status = outcomes[MODE_FED]->status;
    const bool failed = TF_GetCode(status) != TF_OK, skipped = lacks_type(status, c->may_fail);
    const bool is_mistake = failed && !skipped && !c->may_fail;
    if (skipped) {
        fputs("skip=\"TensorFlow lacks the type\"", out);
    } else if (is_mistake) {
        fputs("unrecorded", out);
        name_case("FAIL", file, c);
        fprintf(stderr, "not marked \"fails\", but TensorFlow says: %.300s\n", TF_Message(status));
    } else {
        for (run_mode mode = MODE_CONST; mode < MODE_COUNT; mode++)
            outcomes[mode] = execute(&program, mode);
        write_record(file, c, outcomes, out);
    }
    if (c->may_fail && !failed) {
        name_case("note", file, c);
        fputs("marked \"fails\", but TensorFlow accepts it\n", stderr);
    }
    for (run_mode mode = MODE_FED; mode < MODE_COUNT && outcomes[mode]; mode++)
        outcome_free(outcomes[mode]);
    term_free(&program);
    return !is_mistake;
}
