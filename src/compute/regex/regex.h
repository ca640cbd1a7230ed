/* Regular expressions with the syntax, the results and the size limit of RE2, for which TensorFlow's are written.
 * A search takes time in proportion to the text, and finds the leftmost match that Perl would prefer. */
#pragma once

#include "op/op.h"

/* The whole match and the groups that a rewrite can name. */
enum { TFC_REGEX_GROUPS = 10 };

/* A compiled pattern. It is a tfc_object, and any number of threads may search with it at once. */
typedef struct tfc_regex tfc_regex;

/* TF_INVALID_ARGUMENT for what RE2 refuses. */
TFC_NODISCARD TF_Code tfc_regex_new(tfc_bytes pattern, tfc_regex **out, TF_Status *status);
/* For `prepare`. The runtime compiles a pattern once for all its steps, and this one lasts as long as the state. */
TFC_NODISCARD TF_Code tfc_regex_prepare(tfc_infer *c, tfc_bytes pattern, tfc_regex **out);
tfc_bytes tfc_regex_pattern(const tfc_regex *regex);
/* Of capturing parentheses. */
size_t tfc_regex_group_count(const tfc_regex *regex);

/* The working memory of one thread's searches, and what they have learnt of the pattern. */
typedef struct tfc_matcher tfc_matcher;

/* Lends a matcher until the kernel returns. Its searches heed the call's interruption and report to its status. */
TFC_NODISCARD TF_Code tfc_regex_matcher(const tfc_call *k, tfc_regex *regex, tfc_matcher **out);

TFC_NODISCARD TF_Code tfc_match_whole(tfc_matcher *matcher, tfc_bytes text, bool *matches);
/* Finds the first match that starts at or after `from`; assertions see the whole text. Fills `group_count` groups, of
 * which the first is the match. One that took no part has NULL data, and so has the first if there is no match. */
TFC_NODISCARD TF_Code tfc_match_next(tfc_matcher *matcher, tfc_bytes text, size_t from, int group_count,
                                     tfc_bytes *groups);

/* Decodes UTF-8 as RE2 does: surrogates are characters, and TFC_MALFORMED skips one byte. */
int32_t tfc_regex_next_character(tfc_bytes text, size_t *offset);
