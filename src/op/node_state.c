/* The state is a resource in the runtime's store, under the node's type, its name and a hash of its attributes. */
#include "op/node_state.h"

#include <inttypes.h>

typedef struct made_state {
    tfc_region region; /* Holds the rest. */
    tfc_attrs attrs;
    const void *state;
} made_state;

typedef struct node_state {
    tfc_resource resource;
    bool is_made; /* Once it is, nothing changes. */
    made_state made;
} node_state;

static void finish(tfc_object *object) {
    tfc_region_free(&((node_state *)object)->made.region);
    tfc_resource_finish(object);
}

static const tfc_object_class node_state_class = {"node's state", sizeof(node_state), finish};

/* Of the numbers and strings, which is what usually differs. */
static uint64_t hash_attrs(tfc_attrs attrs) {
    uint64_t hash = 0;
    for (int a = 0; a < attrs.count; a++) {
        const tfc_attr_value *value = &attrs.items[a].value;
        if (value->type == TF_ATTR_STRING)
            for (int i = 0; i < value->count; i++)
                hash = tfc_hash(value->strings[i].data, value->strings[i].size, hash);
        else if (value->count > 0 && (value->type == TF_ATTR_INT || value->type == TF_ATTR_FLOAT ||
                                      value->type == TF_ATTR_BOOL || value->type == TF_ATTR_TYPE))
            hash = tfc_hash(value->items, (size_t)value->count * tfc_attr_item_size(value->type), hash);
    }
    return hash;
}

/* The entry lasts as long as c->region. */
static TF_Code find_entry(tfc_infer *c, uint64_t hash, node_state **out) {
    const char *name = tfc_region_printf(c->region, "%s %s %" PRIx64, c->node->def->name, c->node->name, hash);
    if (!name)
        return tfc_out_of_memory(c->status);
    tfc_resource *found;
    TFC_TRY(tfc_store_get(&c->runtime->resources, &node_state_class, tfc_bytes_of(TFC_NODE_STATE_CONTAINER),
                          tfc_bytes_of(name), true, &found, c->status));
    *out = (node_state *)found;
    return tfc_region_defer(c->region, tfc_object_release, found) ? TF_OK : tfc_out_of_memory(c->status);
}

static TF_Code make(const tfc_infer *c, TF_Code (*create)(tfc_infer *c), made_state *made) {
    TFC_TRY(tfc_attrs_copy(&made->region, c->attrs, &made->attrs, c->status));
    tfc_infer lasting = *c;
    lasting.region = &made->region;
    lasting.attrs = made->attrs;
    TFC_TRY(create(&lasting));
    made->state = lasting.state;
    return TF_OK;
}

/* `create` may read files or call a client, so no lock is held over it. */
static TF_Code fill_if_empty(const tfc_infer *c, TF_Code (*create)(tfc_infer *c), node_state *entry) {
    tfc_lock(&entry->resource.lock);
    const bool is_made = entry->is_made;
    tfc_unlock(&entry->resource.lock);
    if (is_made)
        return TF_OK;

    made_state made = {0};
    const TF_Code code = make(c, create, &made);
    tfc_lock(&entry->resource.lock);
    const bool is_first = code == TF_OK && !entry->is_made;
    if (is_first) {
        entry->made = made;
        entry->is_made = true;
    }
    tfc_unlock(&entry->resource.lock);
    if (!is_first)
        tfc_region_free(&made.region);
    return code;
}

TF_Code tfc_prepare_once(tfc_infer *c, TF_Code (*create)(tfc_infer *c)) {
    /* Other attributes with the same hash take the next numbers. */
    for (uint64_t hash = hash_attrs(c->attrs);; hash++) {
        node_state *entry;
        TFC_TRY(find_entry(c, hash, &entry));
        TFC_TRY(fill_if_empty(c, create, entry));
        if (tfc_attrs_equal(entry->made.attrs, c->attrs)) {
            c->state = entry->made.state;
            return TF_OK;
        }
    }
}
