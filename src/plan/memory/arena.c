#include "plan/memory/arena.h"

#include <string.h>

#include "base/checked.h"
#include "base/memory/alloc.h"

static void remove_hole(tfc_arena_layout *arena, int index) {
    arena->hole_count--;
    memmove(&arena->holes[index], &arena->holes[index + 1], (size_t)(arena->hole_count - index) * sizeof(tfc_hole));
}

static bool grow(tfc_arena_layout *arena, size_t size, size_t *offset) {
    const tfc_hole *last = arena->hole_count ? &arena->holes[arena->hole_count - 1] : NULL;
    *offset = arena->size;
    if (last && last->offset + last->size == arena->size) {
        *offset = last->offset;
        arena->hole_count--;
    }
    arena->size = *offset + size;
    return arena->size <= PTRDIFF_MAX / 2;
}

bool tfc_arena_take(tfc_arena_layout *arena, size_t size, size_t *offset) {
    *offset = 0;
    if (size == 0 || size > PTRDIFF_MAX / 2)
        return size == 0;
    size = tfc_round_up(size, TFC_ALIGNMENT);
    int best = -1;
    for (int i = 0; i < arena->hole_count; i++)
        if (arena->holes[i].size >= size && (best < 0 || arena->holes[i].size < arena->holes[best].size))
            best = i;
    if (best < 0)
        return grow(arena, size, offset);
    tfc_hole *hole = &arena->holes[best];
    *offset = hole->offset;
    *hole = (tfc_hole){hole->offset + size, hole->size - size};
    if (hole->size == 0)
        remove_hole(arena, best);
    return true;
}

void tfc_arena_give_back(tfc_arena_layout *arena, size_t offset, size_t size) {
    if (size == 0)
        return;
    tfc_hole hole = {offset, tfc_round_up(size, TFC_ALIGNMENT)}, *holes = arena->holes;
    int at = 0;
    while (at < arena->hole_count && holes[at].offset < offset)
        at++;
    if (at < arena->hole_count && holes[at].offset == hole.offset + hole.size) {
        hole.size += holes[at].size;
        remove_hole(arena, at);
    }
    if (at > 0 && holes[at - 1].offset + holes[at - 1].size == hole.offset) {
        holes[at - 1].size += hole.size;
    } else if (arena->hole_count < TFC_MOST_HOLES) {
        memmove(&holes[at + 1], &holes[at], (size_t)(arena->hole_count++ - at) * sizeof hole);
        holes[at] = hole;
    }
}
