/* The part of base/os/extensions.h that the C libraries of all other systems have. */
#include <math.h>
#include <stdbool.h>
#include <string.h>

char *stpcpy(char *to, const char *from) {
    const size_t length = strlen(from);
    return (char *)memcpy(to, from, length + 1) + length;
}

char *strsep(char **rest, const char *separators) {
    char *word = *rest, *end = word ? strpbrk(word, separators) : NULL;
    if (end)
        *end++ = '\0';
    *rest = end;
    return word;
}

/* Crochemore and Perrin's two-way search, which takes linear time and no memory. It cuts the part in two. */
typedef struct cut {
    size_t place, period; /* Of what follows the cut. */
} cut;

/* Before the suffix that sorts last, in one order of the bytes or in the other. */
static cut cut_before_greatest_suffix(const unsigned char *part, size_t size, bool is_reversed) {
    cut best = {.place = 0, .period = 1};
    for (size_t i = 1; i < size; i++) {
        const unsigned char expected = part[i - best.period];
        if (part[i] == expected)
            continue;
        if ((part[i] < expected) != is_reversed) {
            best.period = i + 1 - best.place;
        } else {
            i -= (i - best.place) % best.period;
            best = (cut){.place = i, .period = 1};
        }
    }
    return best;
}

void *memmem(const void *text, size_t text_size, const void *part, size_t part_size) {
    if (part_size <= 1)
        return part_size == 0 ? (void *)text : memchr(text, *(const unsigned char *)part, text_size);
    const unsigned char *wanted = part;
    const cut one = cut_before_greatest_suffix(wanted, part_size, false);
    const cut other = cut_before_greatest_suffix(wanted, part_size, true);
    const cut c = one.place > other.place ? one : other;
    const bool is_periodic = memcmp(wanted, wanted + c.period, c.place) == 0;
    const size_t longer_half = c.place > part_size - c.place ? c.place : part_size - c.place;
    for (size_t at = 0; at + part_size <= text_size;) {
        const unsigned char *window = (const unsigned char *)text + at;
        size_t i = c.place;
        while (i < part_size && window[i] == wanted[i])
            i++;
        if (i < part_size)
            at += i - c.place + 1;
        else if (memcmp(window, wanted, c.place) == 0)
            return (void *)window;
        else
            at += is_periodic ? c.period : longer_half + 1;
    }
    return NULL;
}

/* The system's lgamma keeps no sign of its own, so threads may share it. */
double lgamma_r(double x, int *sign) {
    *sign = signbit(x) && (x == 0 || fmod(floor(x), 2) != 0) ? -1 : 1;
    return lgamma(x);
}

/* The compiler turns a sine and a cosine of one angle into these. MinGW's are inexact for large angles. The volatile
 * copy keeps each from becoming a call to itself. */
void sincos(double angle, double *sine, double *cosine) {
    const volatile double same = angle;
    *sine = sin(angle);
    *cosine = cos(same);
}

void sincosf(float angle, float *sine, float *cosine) {
    const volatile float same = angle;
    *sine = sinf(angle);
    *cosine = cosf(same);
}
