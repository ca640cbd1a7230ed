/* tfc ops: what this build can run. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "command.h"
#include "print.h"

typedef struct search {
    const arguments *args;
    size_t matches;
} search;

static bool holds_in_any_case(const char *text, const char *part) {
    for (; *text; text++)
        if (strncasecmp(text, part, strlen(part)) == 0)
            return true;
    return false;
}

static void print_if_matching(void *context, const tfc_op_info *op) {
    search *s = context;
    if (!holds_in_any_case(op->name, s->args->subject))
        return;
    if (s->args->json) {
        printf("%s{\"name\": \"%s\", \"definition\": ", comma(s->matches), op->name);
        print_json(stdout, op->definition);
        putchar('}');
    } else {
        print_name(stdout, op->definition);
        putchar('\n');
    }
    s->matches++;
}

int ops_command(const arguments *args) {
    search s = {args};
    fputs(args->json ? "[" : "", stdout);
    tfc_list_ops(print_if_matching, &s, status);
    check_status();
    fputs(args->json ? "]\n" : "", stdout);
    if (s.matches == 0)
        note("no supported op has '%s' in its name", args->subject);
    return s.matches > 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
