/* An output has padding, so it is never compared or hashed as bytes. */
#include "run/requests.h"

TF_Code tfc_request_copy(const tfc_request *request, tfc_region *region, tfc_request *out, TF_Status *status) {
    *out = *request;
    out->feeds = tfc_region_copy(region, request->feeds, (size_t)request->feed_count * sizeof(tfc_output));
    out->fetches = tfc_region_copy(region, request->fetches, (size_t)request->fetch_count * sizeof(tfc_output));
    out->targets = tfc_region_copy(region, request->targets, (size_t)request->target_count * sizeof(void *));
    return out->feeds && out->fetches && out->targets ? TF_OK : tfc_out_of_memory(status);
}

static bool same_outputs(int count, const tfc_output *a, const tfc_output *b) {
    for (int i = 0; i < count; i++)
        if (!tfc_output_equal(a[i], b[i]))
            return false;
    return true;
}

bool tfc_request_equal(const tfc_request *a, const tfc_request *b) {
    if (a->feed_count != b->feed_count || a->fetch_count != b->fetch_count || a->target_count != b->target_count)
        return false;
    for (int i = 0; i < a->target_count; i++)
        if (a->targets[i] != b->targets[i])
            return false;
    return same_outputs(a->fetch_count, a->fetches, b->fetches) && same_outputs(a->feed_count, a->feeds, b->feeds);
}

static uint64_t hash_outputs(int count, const tfc_output *outputs, uint64_t hash) {
    for (int i = 0; i < count; i++) {
        const uint64_t words[] = {(uintptr_t)outputs[i].node, (uint64_t)outputs[i].index << 32 | (uint32_t)count};
        hash = tfc_hash(words, sizeof words, hash);
    }
    return hash;
}

uint64_t tfc_request_hash(const tfc_request *request) {
    const uint64_t hash =
        tfc_hash(request->targets, (size_t)request->target_count * sizeof(void *), (uint64_t)request->feed_count);
    return hash_outputs(request->fetch_count, request->fetches,
                        hash_outputs(request->feed_count, request->feeds, hash));
}
