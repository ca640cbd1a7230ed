/* These need no ICU, so that the fast tokenisers run in any build. */
#include "ops/text/characters.h"

#include "compute/regex/character_class.h"
#include "ops/text/punctuation.inc"

static bool is_within(const tfc_code_range *ranges, size_t count, int32_t code_point) {
    const tfc_code_range *range = tfc_find_code_range(ranges, count, code_point);
    return range && range->first <= code_point;
}

bool tfc_is_white_space(int32_t code_point) {
    static const tfc_code_range spaces[] = {{0x85, 0x85},     {0xa0, 0xa0},     {0x1680, 0x1680}, {0x2000, 0x200a},
                                            {0x2028, 0x2029}, {0x202f, 0x202f}, {0x205f, 0x205f}, {0x3000, 0x3000}};
    if (code_point < 0x80)
        return code_point == ' ' || (code_point >= '\t' && code_point <= '\r');
    return is_within(spaces, TFC_COUNT_OF(spaces), code_point);
}

bool tfc_stands_alone(int32_t code_point) {
    static const tfc_code_range symbols[] = {{'!', '/'}, {':', '@'}, {'[', '`'}, {'{', '~'}};
    static const tfc_code_range chinese[] = {{0x3400, 0x4dbf},   {0x4e00, 0x9fff},   {0xf900, 0xfaff},
                                             {0x20000, 0x2a6df}, {0x2a700, 0x2ceaf}, {0x2f800, 0x2fa1f}};
    if (code_point < 0x80)
        return is_within(symbols, TFC_COUNT_OF(symbols), code_point);
    return is_within(chinese, TFC_COUNT_OF(chinese), code_point) ||
           is_within(punctuation, TFC_COUNT_OF(punctuation), code_point);
}
