/* How many of the sorted elements come before the value; those equal to it do only for an upper bound. */
static size_t TYPED(bisect)(const void *sorted, size_t count, const void *value, bool is_upper) {
    const T *elements = sorted, x = *(const T *)value;
    size_t first = 0;
    while (count > 0) {
        const size_t half = count / 2;
        const bool is_before = is_upper ? !(x < elements[first + half]) : elements[first + half] < x;
        first += is_before ? half + 1 : 0;
        count = is_before ? count - half - 1 : half;
    }
    return first;
}
