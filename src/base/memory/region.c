/* A bump allocator over a list of growing chunks. */
#include "base/memory/region.h"

#include <stdalign.h>
#include <stdarg.h>

#include "base/checked.h"
#include "base/memory/alloc.h"
#include "base/memory/poison.h"
#include "base/short_copy.h"
#include "base/text.h"

enum { FIRST_CHUNK = 496, LARGEST_STEP = 16 * 1024 };
#ifdef TFC_ADDRESS_SANITIZER
enum { RED_ZONE = 16, LEAST_ALIGNMENT = 8 };
#else
enum { RED_ZONE = 0, LEAST_ALIGNMENT = 1 };
#endif

typedef struct tfc_region_chunk {
    struct tfc_region_chunk *previous;
    size_t capacity;
    char data[];
} chunk;

typedef struct tfc_cleanup {
    struct tfc_cleanup *next;
    void (*call)(void *);
    void *object;
} tfc_cleanup;

static void start_chunk(tfc_region *region, chunk *fresh) {
    fresh->previous = region->chunk;
    region->chunk = fresh;
    region->next = fresh->data;
    region->end = fresh->data + fresh->capacity;
    ASAN_POISON_MEMORY_REGION(fresh->data, fresh->capacity);
}

__attribute__((noinline)) static bool add_chunk(tfc_region *region, size_t needed) {
    size_t step = region->chunk ? TFC_MIN(region->chunk->capacity * 2, LARGEST_STEP) : FIRST_CHUNK;
    size_t capacity = TFC_MAX(needed, step);
    chunk *fresh = tfc_malloc(sizeof *fresh + capacity);
    if (!fresh)
        return false;
    fresh->capacity = capacity;
    start_chunk(region, fresh);
    return true;
}

static inline void *take(tfc_region *region, size_t count, size_t size, size_t alignment) {
    size_t total;
    if (!tfc_checked_mul(count, size, &total) || total > PTRDIFF_MAX / 2)
        return NULL;
    alignment = TFC_MAX(alignment, (size_t)LEAST_ALIGNMENT);
    size_t needed = total + alignment + RED_ZONE;
    if ((!region->chunk || needed > (size_t)(region->end - region->next)) && !add_chunk(region, needed))
        return NULL;
    char *start = region->next + (-(uintptr_t)region->next & (alignment - 1));
    region->next = start + total + RED_ZONE;
    ASAN_UNPOISON_MEMORY_REGION(start, total);
    return start;
}

void *tfc_region_aligned(tfc_region *region, size_t count, size_t size, size_t alignment) {
    void *memory = take(region, count, size, alignment);
    static const char zeros[TFC_LONGEST_SHORT_COPY];
    if (memory && count * size <= sizeof zeros)
        tfc_copy_inline(memory, zeros, count * size);
    else if (memory)
        memset(memory, 0, count * size);
    return memory;
}

void *tfc_region_alloc(tfc_region *region, size_t count, size_t size) {
    return tfc_region_aligned(region, count, size, alignof(max_align_t));
}

void *tfc_region_buffer(tfc_region *region, size_t count, size_t size) {
    return take(region, count, size, TFC_ALIGNMENT);
}

static char *copy_with_nul(tfc_region *region, tfc_bytes bytes, size_t alignment) {
    char *copy = take(region, bytes.size + 1, 1, alignment);
    if (copy) {
        tfc_copy_short(copy, bytes.data, bytes.size);
        copy[bytes.size] = '\0';
    }
    return copy;
}

void *tfc_region_copy(tfc_region *region, const void *data, size_t size) {
    return copy_with_nul(region, (tfc_bytes){data, size}, alignof(max_align_t));
}

char *tfc_region_text(tfc_region *region, tfc_bytes text) {
    return copy_with_nul(region, text, 1);
}

char *tfc_region_strdup(tfc_region *region, const char *text) {
    return tfc_region_text(region, tfc_bytes_of(text));
}

char *tfc_region_printf(tfc_region *region, const char *format, ...) {
    tfc_text text = {0};
    va_list arguments;
    va_start(arguments, format);
    tfc_text_vprintf(&text, format, arguments);
    va_end(arguments);
    char *copy = text.failed ? NULL : tfc_region_copy(region, text.data, text.size);
    tfc_text_free(&text);
    return copy;
}

bool tfc_region_defer(tfc_region *region, void (*cleanup)(void *), void *object) {
    tfc_cleanup *entry = tfc_region_new(region, tfc_cleanup, 1);
    if (!entry) {
        cleanup(object);
        return false;
    }
    *entry = (tfc_cleanup){region->cleanups, cleanup, object};
    region->cleanups = entry;
    return true;
}

size_t tfc_region_size(const tfc_region *region) {
    size_t size = 0;
    for (const chunk *each = region->chunk; each; each = each->previous)
        size += each->capacity;
    return size;
}

bool tfc_region_is_used(const tfc_region *region) {
    return region->chunk && (region->next != region->chunk->data || region->chunk->previous);
}

void tfc_region_reset(tfc_region *region) {
    for (const tfc_cleanup *entry = region->cleanups; entry; entry = entry->next)
        entry->call(entry->object);
    chunk *largest = region->chunk;
    for (chunk *older = largest ? largest->previous : NULL, *next; older; older = next) {
        next = older->previous;
        chunk *smaller = older;
        if (older->capacity > largest->capacity) {
            smaller = largest;
            largest = older;
        }
        tfc_free(smaller);
    }
    *region = (tfc_region){0};
    if (largest)
        start_chunk(region, largest);
}

void tfc_region_free(tfc_region *region) {
    if (!region->chunk)
        return;
    tfc_region_reset(region);
    tfc_free(region->chunk);
    *region = (tfc_region){0};
}
