/* Specialising costs far more than a small model's run. So once a plan has its fill of variants, one more serves all
 * further shapes, with the dimensions that vary left unknown. Shapes that keep coming back still get their own. */
#include "run/plan_cache.h"

#include "plan/plan.h"

enum { MOST_PLANS = 64, MOST_VARIANTS = 8, REPEATS_TO_SPECIALIZE = 3 };

typedef struct variant {
    tfc_graph *graph;
    tfc_program *idle; /* As many as ever ran at once. */
} variant;

typedef struct tfc_cached_plan {
    struct tfc_cached_plan *next;
    tfc_region region;
    tfc_request request;
    size_t edits; /* Of the user's graph, when it was made. */
    tfc_plan plan;
    int variant_count;
    variant variants[MOST_VARIANTS]; /* The most recently used first. */
    variant general;
    uint64_t last_miss; /* A hash of the shapes that `general` served last, and how many times in a row. */
    int repeats;
} cached_plan;

static void free_variant(variant *v) {
    for (tfc_program *next; v->idle; v->idle = next) {
        next = v->idle->next;
        tfc_program_free(v->idle);
    }
    tfc_graph_release(v->graph);
    v->graph = NULL;
}

/* Frees those from *link on. */
static void free_plans(cached_plan **link) {
    for (cached_plan *p; (p = *link);) {
        *link = p->next;
        for (int i = 0; i < p->variant_count; i++)
            free_variant(&p->variants[i]);
        free_variant(&p->general);
        tfc_plan_free(&p->plan);
        tfc_region_free(&p->region);
        tfc_free(p);
    }
}

static bool same_outputs(int count, const tfc_output *a, const tfc_output *b) {
    for (int i = 0; i < count; i++)
        if (!tfc_output_equal(a[i], b[i]))
            return false;
    return true;
}

static bool same_request(const tfc_request *a, const tfc_request *b) {
    if (a->feed_count != b->feed_count || a->fetch_count != b->fetch_count || a->target_count != b->target_count)
        return false;
    for (int i = 0; i < a->target_count; i++)
        if (a->targets[i] != b->targets[i])
            return false;
    return same_outputs(a->fetch_count, a->fetches, b->fetches) && same_outputs(a->feed_count, a->feeds, b->feeds);
}

/* Moves it to the front, or drops it if it is out of date. */
static cached_plan *find_plan(tfc_plan_cache *cache, const tfc_request *request) {
    cached_plan **link = &cache->plans;
    while (*link && !same_request(&(*link)->request, request))
        link = &(*link)->next;
    cached_plan *p = *link;
    if (!p)
        return NULL;
    *link = p->next;
    if (p->edits != atomic_load(&cache->graph->edits) || tfc_plan_is_stale(&p->plan)) {
        p->next = NULL;
        free_plans(&p);
        return NULL;
    }
    p->next = cache->plans;
    return cache->plans = p;
}

static TF_Code fill_plan(const tfc_plan_cache *cache, const tfc_request *request, cached_plan *p, TF_Status *status) {
    p->edits = atomic_load(&cache->graph->edits);
    p->request = *request;
    p->request.feeds = tfc_region_copy(&p->region, request->feeds, (size_t)request->feed_count * sizeof(tfc_output));
    p->request.fetches =
        tfc_region_copy(&p->region, request->fetches, (size_t)request->fetch_count * sizeof(tfc_output));
    p->request.targets = tfc_region_copy(&p->region, request->targets, (size_t)request->target_count * sizeof(void *));
    if (!p->request.feeds || !p->request.fetches || !p->request.targets)
        return tfc_out_of_memory(status);
    return tfc_make_plan(cache->graph, request, cache->runtime, &p->plan, status);
}

/* Lets go of the lock meanwhile. */
static TF_Code add_plan(tfc_plan_cache *cache, const tfc_request *request, cached_plan **out, TF_Status *status) {
    tfc_unlock(&cache->lock);
    cached_plan *p = tfc_calloc(1, sizeof *p);
    TF_Code code = p ? fill_plan(cache, request, p, status) : tfc_out_of_memory(status);
    if (code != TF_OK)
        free_plans(&p);
    tfc_lock(&cache->lock);
    TFC_TRY(code);

    p->next = cache->plans;
    *out = cache->plans = p;
    cached_plan **link = &cache->plans;
    for (int i = 0; *link && i < MOST_PLANS; i++)
        link = &(*link)->next;
    free_plans(link);
    return TF_OK;
}

static TF_Code check_types(const cached_plan *p, const tfc_tensor *const *inputs, TF_Status *status) {
    for (int i = 0; i < p->request.feed_count; i++) {
        TF_DataType wanted = p->plan.graph->arguments->outputs[i].dtype;
        if (inputs[i]->dtype != wanted)
            return tfc_fail(status, TF_INVALID_ARGUMENT, "'%s:%d' takes %s, but was fed %s",
                            p->request.feeds[i].node->name, p->request.feeds[i].index, tfc_dtype_name(wanted),
                            tfc_dtype_name(inputs[i]->dtype));
    }
    return TF_OK;
}

static bool serves(const variant *v, const tfc_tensor *const *inputs) {
    for (int i = 0; v->graph && i < v->graph->arguments->output_count; i++)
        if (!tfc_shape_compatible(v->graph->arguments->outputs[i].shape, inputs[i]->shape))
            return false;
    return v->graph != NULL;
}

static variant *put_first(cached_plan *p, int index, variant v) {
    if (index > 0)
        memmove(&p->variants[1], &p->variants[0], (size_t)index * sizeof v);
    p->variants[0] = v;
    return &p->variants[0];
}

static bool deserves_own_variant(cached_plan *p, const tfc_tensor *const *inputs) {
    uint64_t hash = 0;
    for (int i = 0; i < p->request.feed_count; i++)
        hash = tfc_hash(inputs[i]->shape.dims, (size_t)inputs[i]->shape.rank * sizeof(int64_t), hash);
    p->repeats = hash == p->last_miss ? p->repeats + 1 : 1;
    p->last_miss = hash;
    return p->variant_count < MOST_VARIANTS || p->repeats >= REPEATS_TO_SPECIALIZE;
}

/* NULL if one has to be made; *is_general then says which kind. */
static variant *find_variant(cached_plan *p, const tfc_tensor *const *inputs, bool *is_general) {
    for (int i = 0; i < p->variant_count; i++)
        if (serves(&p->variants[i], inputs))
            return put_first(p, i, p->variants[i]);
    *is_general = !deserves_own_variant(p, inputs);
    return *is_general && serves(&p->general, inputs) ? &p->general : NULL;
}

/* The inputs' own shapes, or for the general variant what they have in common with all earlier ones. */
static TF_Code choose_shapes(const cached_plan *p, const tfc_tensor *const *inputs, bool is_general, tfc_infer *c,
                             tfc_shape **out) {
    tfc_shape *shapes = *out = tfc_region_new(c->region, tfc_shape, (size_t)p->request.feed_count);
    if (!shapes)
        return tfc_out_of_memory(c->status);
    for (int i = 0; i < p->request.feed_count; i++) {
        shapes[i] = inputs[i]->shape;
        for (int v = 0; is_general && v <= p->variant_count; v++) {
            const tfc_graph *earlier = v < p->variant_count ? p->variants[v].graph : p->general.graph;
            if (earlier)
                TFC_TRY(tfc_relax_shapes(c, shapes[i], earlier->arguments->outputs[i].shape, &shapes[i]));
        }
    }
    return TF_OK;
}

/* The plan may have gone while the lock was free. */
static void remember_variant(const tfc_plan_cache *cache, const tfc_graph *plan, tfc_graph *graph, bool is_general) {
    cached_plan *p = cache->plans;
    while (p && p->plan.graph != plan)
        p = p->next;
    if (!p)
        return;
    const variant fresh = {tfc_graph_retain(graph)};
    if (is_general) {
        free_variant(&p->general);
        p->general = fresh;
        return;
    }
    if (p->variant_count == MOST_VARIANTS)
        free_variant(&p->variants[--p->variant_count]);
    put_first(p, p->variant_count++, fresh);
}

/* Lets go of the lock meanwhile. The caller releases *out. */
static TF_Code add_variant(tfc_plan_cache *cache, const cached_plan *p, const tfc_tensor *const *inputs,
                           bool is_general, tfc_graph **out, TF_Status *status) {
    tfc_region region = {0};
    tfc_shape *shapes;
    tfc_graph *plan = tfc_graph_retain(p->plan.graph);
    TF_Code code = choose_shapes(p, inputs, is_general, &(tfc_infer){.region = &region, .status = status}, &shapes);
    tfc_unlock(&cache->lock);
    if (code == TF_OK)
        code = tfc_specialize(plan, shapes, cache->runtime, out, status);
    tfc_region_free(&region);
    tfc_lock(&cache->lock);
    if (code == TF_OK)
        remember_variant(cache, plan, *out, is_general);
    tfc_graph_release(plan);
    return code;
}

/* Gives an idle program, or else a graph to make one from. */
static TF_Code look_up(tfc_plan_cache *cache, const tfc_request *request, const tfc_tensor *const *inputs,
                       tfc_program **program, tfc_graph **graph, TF_Status *status) {
    cached_plan *p = find_plan(cache, request);
    if (!p)
        TFC_TRY(add_plan(cache, request, &p, status));
    TFC_TRY(check_types(p, inputs, status));
    bool is_general = false;
    variant *v = find_variant(p, inputs, &is_general);
    if (!v)
        return add_variant(cache, p, inputs, is_general, graph, status);
    *program = v->idle;
    if (v->idle)
        v->idle = v->idle->next;
    else
        *graph = tfc_graph_retain(v->graph);
    return TF_OK;
}

TF_Code tfc_plan_cache_take(tfc_plan_cache *cache, const tfc_request *request, const tfc_tensor *const *inputs,
                            tfc_program **out, TF_Status *status) {
    tfc_graph *graph = NULL;
    tfc_lock(&cache->lock);
    TF_Code code = look_up(cache, request, inputs, out, &graph, status);
    tfc_unlock(&cache->lock);
    if (graph) {
        code = tfc_program_new(graph, cache->runtime, out, status);
        tfc_graph_release(graph);
    }
    return code;
}

static variant *variant_of(const tfc_plan_cache *cache, const tfc_graph *graph) {
    for (cached_plan *p = cache->plans; p; p = p->next) {
        for (int i = 0; i < p->variant_count; i++)
            if (p->variants[i].graph == graph)
                return &p->variants[i];
        if (p->general.graph == graph)
            return &p->general;
    }
    return NULL;
}

void tfc_plan_cache_put_back(tfc_plan_cache *cache, tfc_program *program) {
    tfc_lock(&cache->lock);
    variant *v = variant_of(cache, program->graph);
    if (v) {
        program->next = v->idle;
        v->idle = program;
    }
    tfc_unlock(&cache->lock);
    if (!v)
        tfc_program_free(program);
}

void tfc_plan_cache_clear(tfc_plan_cache *cache) {
    tfc_lock(&cache->lock);
    cached_plan *plans = cache->plans;
    cache->plans = NULL;
    tfc_unlock(&cache->lock);
    free_plans(&plans);
}
