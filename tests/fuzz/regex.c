/* The target for regular expressions. An input is a pattern, a space and a text. */
#include "compute/regex/regex.h"

#include "compute/strings.h"
#include "target.h"

static bool lies_within(tfc_bytes part, tfc_bytes whole) {
    return part.data >= whole.data && part.size <= whole.size &&
           (size_t)(part.data - whole.data) <= whole.size - part.size;
}

/* The scans forward and back, the search for groups and the whole match are separate, and must agree. */
static TF_Code search(tfc_matcher *matcher, tfc_bytes text) {
    enum { MOST_MATCHES = 20 };
    bool is_whole;
    TFC_TRY(tfc_match_whole(matcher, text, &is_whole));
    for (size_t from = 0, count = 0; from <= text.size && count < MOST_MATCHES; count++) {
        tfc_bytes groups[TFC_REGEX_GROUPS];
        TFC_TRY(tfc_match_next(matcher, text, from, TFC_REGEX_GROUPS, groups));
        if (from == 0 && (is_whole ? groups[0].data != text.data : groups[0].data && groups[0].size == text.size))
            finding("the first match and the whole match disagree");
        if (!groups[0].data)
            break;
        if (!lies_within(groups[0], (tfc_bytes){text.data + from, text.size - from}))
            finding("a match lies outside the text");
        for (int i = 1; i < TFC_REGEX_GROUPS; i++)
            if (groups[i].data && !lies_within(groups[i], groups[0]))
                finding("group %d lies outside its match", i);
        from = (size_t)(groups[0].data - text.data) + TFC_MAX(groups[0].size, (size_t)1);
    }
    return TF_OK;
}

static void run(tfc_bytes input) {
    tfc_bytes pattern = input, text = input;
    tfc_cut(&text, tfc_bytes_of(" "), &pattern);
    TF_Status status = {0};
    tfc_region scratch = {0};
    const tfc_call call = {.scratch = &scratch, .interruption = &(tfc_interruption){0}, .status = &status};
    tfc_regex *regex = NULL;
    tfc_matcher *matcher;
    TF_Code code = tfc_regex_new(pattern, &regex, &status);
    if (code == TF_OK)
        code = tfc_regex_matcher(&call, regex, &matcher);
    if (code == TF_OK)
        code = search(matcher, text);
    if (code != TF_OK && code != TF_RESOURCE_EXHAUSTED && regex)
        finding("a search failed: %s", tfc_status_message(&status));
    tfc_region_free(&scratch);
    tfc_object_release(regex);
    tfc_status_clear(&status);
}

static void seed(input_sink sink) {
    offer_lines("tests/fuzz/seeds/regex.txt", sink);
}

const fuzz_target regex_target = {"regex", run, seed};
