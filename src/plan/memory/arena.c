/* Two blocks are neighbours if they are alive at the same time. Those that start during a block's life follow it
 * directly in the array, which is how all the pairs are found. */
#include "plan/memory/arena.h"

#include "base/checked.h"
#include "base/memory/alloc.h"
#include "base/memory/region.h"
#include "base/sort.h"

enum { PAIRS_PER_BLOCK = 32, SPARE_PAIRS = 1 << 18 };
#define UNPLACED SIZE_MAX

typedef struct placer {
    size_t count;
    tfc_arena_block *blocks;
    size_t *followers;  /* For each block, how many start during its life. */
    size_t longest_run; /* A block with more followers than this shares with none. */
    size_t *first_neighbor, *neighbors;
    size_t *placed, *order, *spare; /* Room for sorting. */
    size_t total;
} placer;

static size_t padded_size(const tfc_arena_block *block) {
    return tfc_round_up(block->size, TFC_ALIGNMENT);
}

static size_t count_followers(const placer *p, size_t index) {
    size_t low = index + 1, high = p->count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (p->blocks[middle].first_step <= p->blocks[index].last_step)
            low = middle + 1;
        else
            high = middle;
    }
    return low - index - 1;
}

static bool is_shared(const placer *p, size_t index) {
    return p->followers[index] <= p->longest_run;
}

/* Block i's neighbours are neighbors[first_neighbor[i]] up to first_neighbor[i + 1]. False without memory. */
static bool list_neighbors(placer *p, tfc_region *region) {
    uint64_t pairs = 0;
    for (size_t i = 0; i < p->count; i++)
        pairs += p->followers[i] = count_followers(p, i);
    p->longest_run = pairs <= (uint64_t)p->count * PAIRS_PER_BLOCK + SPARE_PAIRS ? p->count : PAIRS_PER_BLOCK;

    size_t *end = p->first_neighbor;
    for (size_t i = 0; i < p->count; i++) {
        for (size_t j = i + 1; is_shared(p, i) && j <= i + p->followers[i]; j++) {
            end[i]++;
            end[j]++;
        }
    }
    for (size_t i = 0; i < p->count; i++)
        end[i + 1] += end[i];
    if (!(p->neighbors = tfc_region_buffer(region, end[p->count], sizeof(size_t))))
        return false;
    /* Each list is filled from its end, which leaves the index at its start. */
    for (size_t i = 0; i < p->count; i++) {
        for (size_t j = i + 1; is_shared(p, i) && j <= i + p->followers[i]; j++) {
            p->neighbors[--end[i]] = j;
            p->neighbors[--end[j]] = i;
        }
    }
    return true;
}

static bool is_larger(const void *blocks, size_t a, size_t b) {
    return ((const tfc_arena_block *)blocks)[a].size > ((const tfc_arena_block *)blocks)[b].size;
}

static bool lies_lower(const void *context, size_t a, size_t b) {
    const placer *p = context;
    return p->blocks[p->placed[a]].offset < p->blocks[p->placed[b]].offset;
}

static size_t lowest_gap(const placer *p, size_t index) {
    size_t count = 0, offset = 0;
    for (size_t i = p->first_neighbor[index]; i < p->first_neighbor[index + 1]; i++)
        if (p->blocks[p->neighbors[i]].offset != UNPLACED)
            p->placed[count++] = p->neighbors[i];
    tfc_sort(count, p->order, p->spare, lies_lower, p);
    for (size_t i = 0; i < count; i++) {
        const tfc_arena_block *other = &p->blocks[p->placed[p->order[i]]];
        if (other->offset >= offset + p->blocks[index].size)
            break;
        offset = TFC_MAX(offset, other->offset + padded_size(other));
    }
    return offset;
}

static bool place_at(placer *p, tfc_arena_block *block, size_t offset) {
    if (block->size > PTRDIFF_MAX / 2)
        return false;
    block->offset = offset;
    p->total = TFC_MAX(p->total, offset + padded_size(block));
    return p->total <= PTRDIFF_MAX / 2;
}

static TF_Code place(placer *p, tfc_region *region, TF_Status *status) {
    const size_t room = p->count + 1;
    size_t *by_size = tfc_region_new(region, size_t, 6 * room);
    if (!by_size)
        return tfc_out_of_memory(status);
    p->followers = by_size + room;
    p->first_neighbor = by_size + 2 * room;
    p->placed = by_size + 3 * room;
    p->order = by_size + 4 * room;
    p->spare = by_size + 5 * room;
    if (!list_neighbors(p, region))
        return tfc_out_of_memory(status);
    for (size_t i = 0; i < p->count; i++)
        p->blocks[i].offset = UNPLACED;
    tfc_sort(p->count, by_size, p->spare, is_larger, p->blocks);

    bool fits = true;
    for (size_t i = 0; fits && i < p->count; i++)
        fits = !is_shared(p, by_size[i]) || place_at(p, &p->blocks[by_size[i]], lowest_gap(p, by_size[i]));
    for (size_t i = 0; fits && i < p->count; i++)
        fits = is_shared(p, i) || place_at(p, &p->blocks[i], p->total);
    return fits ? TF_OK : tfc_fail(status, TF_RESOURCE_EXHAUSTED, "the run needs more memory than can be addressed");
}

TF_Code tfc_place_blocks(size_t count, tfc_arena_block *blocks, size_t *total, TF_Status *status) {
    placer p = {count, blocks};
    tfc_region region = {0};
    const TF_Code code = place(&p, &region, status);
    tfc_region_free(&region);
    *total = p.total;
    return code;
}
