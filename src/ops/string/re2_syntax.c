/* Respells the few constructs on which RE2 and PCRE2 disagree. */
#include "ops/string/re2_syntax.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "compute/strings.h"

/* From 10.40 on, a bare script name also takes in the characters that the script shares with others. */
#define SCRIPT_PREFIX (PCRE2_MINOR >= 40 ? "sc:" : "")

typedef struct translator {
    tfc_bytes rest;
    tfc_text *out;
    bool in_class;
} translator;

static bool next_is_in(const translator *t, size_t ahead, const char *set) {
    return ahead < t->rest.size && t->rest.data[ahead] && strchr(set, t->rest.data[ahead]);
}

/* Writes `spelling` in place of the next `size` bytes. */
static void respell(translator *t, size_t size, const char *spelling) {
    tfc_text_append_bytes(t->out, tfc_bytes_of(spelling));
    t->rest = (tfc_bytes){t->rest.data + size, t->rest.size - size};
}

static void copy(translator *t, size_t size) {
    size = TFC_MIN(size, t->rest.size);
    tfc_text_append(t->out, t->rest.data, size);
    respell(t, size, "");
}

static void copy_escaped(translator *t) {
    respell(t, 0, "\\");
    copy(t, 1);
}

/* Through `end`, or else to the end of the pattern. */
static void copy_through(translator *t, const char *end) {
    tfc_bytes after = t->rest, before;
    copy(t, tfc_cut(&after, tfc_bytes_of(end), &before) ? t->rest.size - after.size : t->rest.size);
}

static void translate_property(translator *t) {
    copy(t, 2);
    if (!next_is_in(t, 0, "{")) {
        copy(t, 1);
        return;
    }
    copy(t, next_is_in(t, 1, "^") ? 2 : 1);
    tfc_bytes after = t->rest, name;
    if (!tfc_cut(&after, tfc_bytes_of("}"), &name))
        return;
    bool is_category = name.size <= 2 && next_is_in(t, 0, "CLMNPSZ");
    if (!is_category && !tfc_bytes_equal(name, tfc_bytes_of("Any")))
        respell(t, 0, SCRIPT_PREFIX);
    copy(t, name.size + 1);
}

static bool translate_escape(translator *t) {
    static const char others[] = "123456789BCEFGHIJKLMNOQRTUVXYZAbceghijklmoquyz";
    if (next_is_in(t, 1, "s")) /* RE2's lacks the vertical tab. */
        respell(t, 2, t->in_class ? "\\t\\n\\f\\r " : "[\\t\\n\\f\\r ]");
    else if (next_is_in(t, 1, "S"))
        respell(t, 2, t->in_class ? "\\x0b\\S" : "[\\x0b\\S]");
    else if (next_is_in(t, 1, "v"))
        respell(t, 2, "\\x0b");
    else if (next_is_in(t, 1, "pP"))
        translate_property(t);
    else if (!t->in_class && next_is_in(t, 1, "Az")) /* Unlike these, ^ and $ can be kept from a fragment's ends. */
        respell(t, 2, next_is_in(t, 1, "A") ? "(?-m:^)" : "(?-m:$)");
    else if (!t->in_class && next_is_in(t, 1, "Q"))
        copy_through(t, "\\E");
    else if (!next_is_in(t, 1, others) || (!t->in_class && next_is_in(t, 1, "bB")) ||
             (next_is_in(t, 1, "1234567") && next_is_in(t, 2, "01234567")))
        copy(t, 2);
    else
        return false;
    return true;
}

static bool translate_in_class(translator *t) {
    bool is_set = next_is_in(t, 0, "\\") && next_is_in(t, 1, "dDsSwWpP");
    if (next_is_in(t, 0, "\\")) {
        if (!translate_escape(t))
            return false;
    } else if (next_is_in(t, 0, "[") && next_is_in(t, 1, ":") && memmem(t->rest.data, t->rest.size, ":]", 2)) {
        copy_through(t, ":]");
        is_set = true;
    } else if (next_is_in(t, 0, "[:.=")) { /* PCRE2 looks for POSIX's collating elements in these. */
        copy_escaped(t);
    } else {
        t->in_class = !next_is_in(t, 0, "]");
        copy(t, 1);
    }
    if (is_set && next_is_in(t, 0, "-")) /* It starts no range. */
        copy_escaped(t);
    return true;
}

static bool is_known_group(const translator *t) {
    if (!next_is_in(t, 1, "?"))
        return !next_is_in(t, 1, "*");
    size_t i = next_is_in(t, 2, "P") ? 3 : 2;
    if (next_is_in(t, i, "<"))
        return !next_is_in(t, i + 1, "=!*");
    for (i = 2; next_is_in(t, i, "imsU-");)
        i++;
    return next_is_in(t, i, ":)");
}

static bool translate_outside_class(translator *t) {
    if (next_is_in(t, 0, "\\"))
        return translate_escape(t);
    if (next_is_in(t, 0, "(") && !is_known_group(t))
        return false;
    if (next_is_in(t, 0, "*+?") && next_is_in(t, 1, "+"))
        return false;
    if (next_is_in(t, 0, "[")) {
        copy(t, next_is_in(t, 1, "^") ? 2 : 1);
        if (next_is_in(t, 0, "]"))
            copy_escaped(t);
        t->in_class = true;
    } else if (next_is_in(t, 0, "{") && next_is_in(t, 1, ", ")) { /* No repetition, though newer PCRE2 sees one. */
        copy_escaped(t);
    } else {
        copy(t, 1);
    }
    return true;
}

TF_Code tfc_translate_re2(tfc_bytes pattern, tfc_text *out, TF_Status *status) {
    translator t = {pattern, out};
    while (t.rest.size > 0)
        if (!(t.in_class ? translate_in_class(&t) : translate_outside_class(&t)))
            return tfc_fail(status, TF_INVALID_ARGUMENT, "unsupported syntax at '%.*s'", TFC_BYTES_ARGS(t.rest));
    return out->failed ? tfc_out_of_memory(status) : TF_OK;
}
