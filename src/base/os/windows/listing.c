/* The names in a folder that match a shell pattern. The system's own patterns have no sets, and match short names. */
#include <stdio.h>

#include "base/os/file_system.h"
#include "base/os/windows/system.h"

/* The bracket that closes the set at `pattern`, or NULL if none starts there. One that comes first is a member. */
static const char *end_of_set(const char *pattern) {
    if (*pattern != '[')
        return NULL;
    const char *first = pattern + 1 + (pattern[1] == '!' || pattern[1] == '^');
    return *first ? strchr(first + 1, ']') : NULL;
}

/* What follows the first item of a pattern, if that matches the byte, or else NULL. */
static const char *match_byte(const char *pattern, unsigned char byte) {
    const char *end = end_of_set(pattern);
    if (!end)
        return *pattern == '?' || (unsigned char)*pattern == byte ? pattern + 1 : NULL;
    const bool is_negated = pattern[1] == '!' || pattern[1] == '^';
    bool is_member = false;
    for (const char *low = pattern + 1 + is_negated, *high; low < end; low = high + 1) {
        high = low[1] == '-' && low + 2 < end ? low + 2 : low;
        is_member |= (unsigned char)*low <= byte && byte <= (unsigned char)*high;
    }
    return is_member != is_negated ? end + 1 : NULL;
}

/* On a mismatch, the latest star takes one more byte. */
static bool matches(const char *pattern, const char *name) {
    const char *after_star = NULL, *star_end = NULL;
    while (*name) {
        if (*pattern == '*') {
            after_star = ++pattern;
            star_end = name;
        } else if ((pattern = match_byte(pattern, (unsigned char)*name))) {
            name++;
        } else if (after_star) {
            pattern = after_star;
            name = ++star_end;
        } else {
            return false;
        }
    }
    return !pattern[strspn(pattern, "*")];
}

bool tfc_fs_list(const char *folder, const char *pattern, bool (*visit)(void *context, const char *name),
                 void *context) {
    char name[TFC_MAX_PATH];
    tfc_wide_path everything;
    const char *separator = *tfc_fs_last_part(folder) ? "\\" : "";
    if (!*folder || snprintf(name, sizeof name, "%s%s*", folder, separator) >= TFC_MAX_PATH ||
        !tfc_widen_path(name, &everything))
        return true;
    WIN32_FIND_DATAW entry;
    HANDLE listing = FindFirstFileW(everything.text, &entry);
    if (listing == INVALID_HANDLE_VALUE)
        return true;
    bool goes_on = true;
    do {
        if (tfc_narrow(entry.cFileName, name, sizeof name) && strcmp(name, ".") != 0 && strcmp(name, "..") != 0 &&
            matches(pattern, name))
            goes_on = visit(context, name);
    } while (goes_on && FindNextFileW(listing, &entry));
    FindClose(listing);
    return goes_on;
}
