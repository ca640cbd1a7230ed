/* Reads a file of op cases, and expands each line into its variants. */
#include "cases.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "support/must.h"

const char *const comparison_names[] = {
    [COMPARE_CLOSE] = "close",         [COMPARE_POINTWISE] = "pointwise", [COMPARE_EXACT] = "exact",
    [COMPARE_MAGNITUDE] = "magnitude", [COMPARE_SHAPE] = "shape",
};

static const struct {
    const char *name, *members;
} type_groups[] = {
    {"floats", "f16|bf16|f32|f64"}, {"complex", "c64|c128"},        {"ints", "i8|i16|i32|i64"},
    {"uints", "u8|u16|u32|u64"},    {"reals", "floats|ints|uints"}, {"numbers", "reals|complex"},
};

/* The length of `text` up to the first of `stops` that is outside quotes. */
static size_t span_until(const char *text, const char *stops) {
    size_t i = 0;
    for (bool quoted = false; text[i] && (quoted || !strchr(stops, text[i])); i++) {
        if (text[i] == '"')
            quoted = !quoted;
        else if (text[i] == '\\' && text[i + 1])
            i++;
    }
    return i;
}

/* Ends the first field of *rest at a separator, returns it, and moves *rest past it. NULL when none is left. */
static char *cut(char **rest, const char *separators) {
    char *field = *rest + strspn(*rest, separators), *end = field + span_until(field, separators);
    *rest = end + (*end != '\0');
    *end = '\0';
    return *field ? field : NULL;
}

/* The colon that ends the line's header, if it has one. That of an input such as x:1 is followed by a digit. */
static char *header_end(char *line) {
    char *colon = line + span_until(line, ":");
    return *colon && !isdigit((unsigned char)colon[1]) ? colon : NULL;
}

static char *substitute(const char *text, const char *name, const char *value) {
    const size_t length = strlen(name);
    for (const char *at = strchr(text, '$'); at; at = strchr(at + 1, '$')) {
        if (strncmp(at + 1, name, length) != 0 || isalnum((unsigned char)at[1 + length]))
            continue;
        char *rest = substitute(at + 1 + length, name, value);
        char *whole = must_format("%.*s%s%s", (int)(at - text), text, value, rest);
        free(rest);
        return whole;
    }
    return must_format("%s", text);
}

static void expand(case_file *file, op_case model, const char *header, const char *body);

static void expand_variable(case_file *file, op_case model, const char *name, const char *values, const char *header,
                            const char *body) {
    char *copy = must_format("%s", values), *rest = copy;
    for (const char *value; (value = cut(&rest, "|"));) {
        const char *members = NULL;
        for (size_t i = 0; i < sizeof type_groups / sizeof *type_groups; i++)
            members = strcmp(value, type_groups[i].name) == 0 ? type_groups[i].members : members;
        if (members) {
            expand_variable(file, model, name, members, header, body);
            continue;
        }
        char *filled = substitute(body, name, value);
        expand(file, model, header, filled);
        free(filled);
    }
    free(copy);
}

static comparison comparison_named(const case_file *file, int line, const char *word) {
    for (comparison how = COMPARE_CLOSE; how <= COMPARE_SHAPE; how++)
        if (strcmp(word, comparison_names[how]) == 0)
            return how;
    die("%s:%d: \"%s\" has no meaning before a colon", file->path, line, word);
}

/* Applies the first word of the header, and recurses on the rest. */
static void expand(case_file *file, op_case model, const char *header, const char *body) {
    char *copy = must_format("%s", header), *rest = copy;
    char *word = cut(&rest, " "), *equals = word ? strchr(word, '=') : NULL;
    if (!word) {
        model.statements = must_format("%s", body);
        model.source = file->tail;
        file->tail = must_allocate(1);
        file->cases = must_grow(file->cases, file->count, sizeof *file->cases);
        file->cases[file->count++] = model;
    } else if (equals) {
        *equals = '\0';
        expand_variable(file, model, word, equals + 1, rest, body);
    } else {
        if (strcmp(word, "fails") == 0)
            model.may_fail = true;
        else
            model.how = comparison_named(file, model.line, word);
        expand(file, model, rest, body);
    }
    free(copy);
}

/* `usual` holds the line's number and the comparison that is in force. */
static void read_source_line(case_file *file, op_case *usual, char *line) {
    char *longer = must_format("%s%s\n", file->tail, line);
    free(file->tail);
    file->tail = longer;
    line += strspn(line, " ");
    if (*line == '#' || !*line)
        return;
    char *colon = header_end(line);
    if (!colon) {
        expand(file, *usual, "", line);
        return;
    }
    *colon = '\0';
    const char *body = colon + 1 + strspn(colon + 1, " ");
    if (*body)
        expand(file, *usual, line, body);
    else
        usual->how = comparison_named(file, usual->line, line);
}

case_file case_file_read(const char *path) {
    FILE *in = fopen(path, "r");
    if (!in)
        die("cannot open %s", path);
    case_file file = {.path = path, .tail = must_allocate(1)};
    op_case usual = {.line = 1, .how = COMPARE_CLOSE};
    char *line = NULL;
    for (size_t capacity = 0, next_result = 0; getline(&line, &capacity, in) >= 0; usual.line++) {
        line[strcspn(line, "\r\n")] = '\0';
        if (strncmp(line, RESULT_MARK, strlen(RESULT_MARK)) != 0) {
            next_result = file.count;
            read_source_line(&file, &usual, line);
        } else if (next_result < file.count) {
            file.cases[next_result++].result = must_format("%s", line + strlen(RESULT_MARK));
        }
    }
    free(line);
    fclose(in);
    return file;
}

void case_file_free(case_file *file) {
    for (size_t i = 0; i < file->count; i++) {
        free(file->cases[i].source);
        free(file->cases[i].statements);
        free(file->cases[i].result);
    }
    free(file->cases);
    free(file->tail);
}
