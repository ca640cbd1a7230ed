/* Feeds are offered to up to three programs, each of which takes less for granted than the one before. */
#include "run/programs.h"

typedef enum attempt {
    /* A dimension is a number if the graph declares it, and otherwise a symbol. */
    AS_DECLARED,
    /* Dimensions of 0 and 1 are numbers too. That serves feeds that are empty, or that broadcast against another. */
    WITH_SMALL_DIMENSIONS,
    /* There are no symbols, and so no guards. */
    CAUTIOUSLY,
} attempt;

enum { MOST_PROGRAMS = 16 };

typedef struct tfc_planned {
    struct tfc_planned *older;
    tfc_region region;
    tfc_premises premises;
    tfc_program *program;
    tfc_lease *lease; /* The latest, or NULL. */
} planned;

/* One call's search for its program. */
typedef struct search {
    tfc_programs *programs;
    const tfc_tensor *const *inputs;
    tfc_shape *feeds;
    tfc_region region;
    TF_Status *status;

    /* What it has found. It owns both, and is a user of the lease. */
    tfc_program *program;
    tfc_lease *lease;
    int64_t *sizes;
} search;

static void drop_lease(planned *p) {
    if (p->lease)
        tfc_lease_revoke(p->lease);
    tfc_lease_release(p->lease);
    p->lease = NULL;
}

static void remove_planned(tfc_programs *programs, planned **link) {
    planned *p = *link;
    *link = p->older;
    if (p->program)
        atomic_fetch_sub(&programs->bytes, p->program->bytes);
    drop_lease(p);
    tfc_program_release(p->program);
    tfc_region_free(&p->region);
    tfc_free(p);
}

TF_Code tfc_programs_start(tfc_programs *programs, tfc_graph *graph, const tfc_request *request, tfc_runtime *runtime,
                           TF_Status *status) {
    *programs = (tfc_programs){graph, runtime, .edits = atomic_load(&graph->edits), .lock = TFC_MUTEX_INIT};
    return tfc_request_copy(request, &programs->region, &programs->request, status);
}

void tfc_programs_free(tfc_programs *programs) {
    while (programs->newest)
        remove_planned(programs, &programs->newest);
    tfc_region_free(&programs->region);
}

/* Planning reports a feed that is no output of the graph. */
static tfc_shape declared_shape(const tfc_graph *graph, tfc_output feed) {
    const bool is_valid =
        feed.node && feed.node->graph == graph && feed.index >= 0 && feed.index < feed.node->output_count;
    return is_valid ? tfc_output_fact(feed)->shape : TFC_UNKNOWN_SHAPE;
}

static bool generalize(tfc_shape actual, tfc_shape declared, attempt how, tfc_region *region, tfc_shape *out) {
    int64_t *dims = tfc_region_new(region, int64_t, (size_t)TFC_MAX(actual.rank, 0));
    for (int i = 0; dims && i < actual.rank; i++) {
        const bool is_declared = declared.rank == actual.rank && declared.dims[i] == actual.dims[i];
        dims[i] = is_declared || (how == WITH_SMALL_DIMENSIONS && actual.dims[i] <= 1) ? actual.dims[i] : TFC_UNKNOWN;
    }
    *out = (tfc_shape){actual.rank, dims};
    return dims != NULL;
}

static TF_Code choose_premises(tfc_graph *graph, const tfc_request *request, const tfc_shape *feeds,
                               const tfc_shape *shared, attempt how, tfc_region *region, tfc_premises *out,
                               TF_Status *status) {
    tfc_shape *general = tfc_region_new(region, tfc_shape, (size_t)request->feed_count);
    bool has_memory = general != NULL;
    tfc_lock(&graph->lock);
    for (int i = 0; has_memory && i < request->feed_count; i++) {
        const tfc_shape declared = declared_shape(graph, request->feeds[i]);
        has_memory = generalize(feeds[i], declared.rank >= 0 ? declared : shared[i], how, region, &general[i]);
    }
    tfc_unlock(&graph->lock);
    *out = (tfc_premises){general, .is_cautious = how == CAUTIOUSLY};
    return has_memory ? TF_OK : tfc_out_of_memory(status);
}

static attempt first_attempt(const tfc_runtime *runtime) {
    return runtime->optimize ? AS_DECLARED : CAUTIOUSLY;
}

static bool same_premises(int feed_count, tfc_premises a, tfc_premises b) {
    for (int i = 0; i < feed_count; i++)
        if (!tfc_shape_equal(a.feeds[i], b.feeds[i]))
            return false;
    return a.is_cautious == b.is_cautious;
}

/* Takes the program with the same premises out of the list, if there is one. Otherwise it makes room for another. */
static planned *unlink_planned(tfc_programs *programs, tfc_premises premises) {
    planned **link = &programs->newest;
    for (int kept = 1; *link; link = &(*link)->older, kept++) {
        planned *p = *link;
        if (same_premises(programs->request.feed_count, p->premises, premises)) {
            *link = p->older;
            return p;
        }
        if (kept == MOST_PROGRAMS) {
            remove_planned(programs, link);
            break;
        }
    }
    return NULL;
}

/* Makes the program for this attempt the newest, and plans it if need be. */
static TF_Code bring_forward(const search *s, attempt how) {
    tfc_programs *programs = s->programs;
    tfc_region region = {0};
    tfc_premises premises;
    TF_Code code = choose_premises(programs->graph, &programs->request, s->feeds, programs->shared, how, &region,
                                   &premises, s->status);
    planned *p = code == TF_OK ? unlink_planned(programs, premises) : NULL;
    if (code == TF_OK && !p && (p = tfc_malloc(sizeof *p)))
        *p = (planned){.region = region, .premises = premises};
    else
        tfc_region_free(&region);
    if (!p)
        return tfc_out_of_memory(s->status);
    p->older = programs->newest;
    programs->newest = p;
    if (p->program)
        return TF_OK;
    code = tfc_program_new(programs->graph, &programs->request, premises, programs->runtime, &p->program, s->status);
    if (code == TF_OK)
        atomic_fetch_add(&programs->bytes, p->program->bytes);
    else
        remove_planned(programs, &programs->newest);
    return code;
}

static TF_Code check_types(const search *s, const tfc_program *program) {
    for (int i = 0; i < program->request.feed_count; i++) {
        const TF_DataType wanted = program->plan.graph->arguments->outputs[i].dtype, given = s->inputs[i]->dtype;
        const tfc_output feed = program->request.feeds[i];
        if (given != wanted)
            return tfc_fail(s->status, TF_INVALID_ARGUMENT, "'%s:%d' takes %s, but was fed %s", feed.node->name,
                            feed.index, tfc_dtype_name(wanted), tfc_dtype_name(given));
    }
    return TF_OK;
}

/* Afterwards the caller is a user of p->lease, unless that is NULL. */
static TF_Code enter_lease(const search *s, planned *p) {
    if (p->lease && tfc_lease_enter(p->lease))
        return TF_OK;
    drop_lease(p);
    if (p->program->plan.formulas->all.count > 0)
        TFC_TRY(tfc_share_equal_weights(&s->programs->runtime->resources, s->status));
    return tfc_lease_weights(p->program->plan.formulas, s->programs->runtime, &p->lease, s->status);
}

/* Finds nothing if a guard fails, or a weight cannot be computed. The op that fails may lie where no run goes, and the
 * cautious program leaves it there. */
static TF_Code try_attempt(search *s, attempt how) {
    for (;;) {
        TFC_TRY(bring_forward(s, how));
        planned *p = s->programs->newest;
        const tfc_symbols *symbols = p->program->plan.symbols;
        TFC_TRY(check_types(s, p->program));
        if (!(s->sizes = tfc_region_new(&s->region, int64_t, symbols->all.count)))
            return tfc_out_of_memory(s->status);
        if (!tfc_evaluate_symbols(symbols, s->feeds, s->sizes))
            return TF_OK;
        const TF_Code code = enter_lease(s, p);
        if (code != TF_OK)
            return how == CAUTIOUSLY ? code : tfc_forgive(code, s->status);
        if (p->lease) {
            s->program = tfc_program_retain(p->program);
            s->lease = tfc_lease_retain(p->lease);
            return TF_OK;
        }
        /* A variable has another shape now. It is not frozen again once that has happened a few times. */
        remove_planned(s->programs, &s->programs->newest);
    }
}

static TF_Code start_shared_shapes(const search *s) {
    tfc_programs *programs = s->programs;
    tfc_shape *shared =
        tfc_region_copy(&programs->region, s->feeds, (size_t)programs->request.feed_count * sizeof *shared);
    for (int i = 0; shared && i < programs->request.feed_count; i++)
        if (!(shared[i].dims =
                  tfc_region_copy(&programs->region, shared[i].dims, (size_t)shared[i].rank * sizeof(int64_t))))
            shared = NULL;
    programs->shared = shared;
    return shared ? TF_OK : tfc_out_of_memory(s->status);
}

static TF_Code note_shared_shapes(const search *s) {
    if (!s->programs->shared)
        return start_shared_shapes(s);
    for (int i = 0; i < s->programs->request.feed_count; i++) {
        tfc_shape *shared = &s->programs->shared[i];
        if (shared->rank != s->feeds[i].rank)
            *shared = TFC_UNKNOWN_SHAPE;
        for (int axis = 0; axis < shared->rank; axis++)
            if (shared->dims[axis] != s->feeds[i].dims[axis])
                ((int64_t *)shared->dims)[axis] = TFC_UNKNOWN;
    }
    return TF_OK;
}

static TF_Code find_program(search *s) {
    tfc_programs *programs = s->programs;
    if (!(s->feeds = tfc_region_new(&s->region, tfc_shape, (size_t)programs->request.feed_count)))
        return tfc_out_of_memory(s->status);
    for (int i = 0; i < programs->request.feed_count; i++)
        s->feeds[i] = s->inputs[i]->shape;
    tfc_lock(&programs->lock);
    TF_Code code = note_shared_shapes(s);
    for (attempt how = first_attempt(programs->runtime); code == TF_OK && !s->program; how++)
        code = try_attempt(s, how);
    tfc_unlock(&programs->lock);
    return code;
}

TF_Code tfc_programs_bind(tfc_programs *programs, const tfc_tensor *const *inputs, tfc_binding **out,
                          TF_Status *status) {
    search s = {programs, inputs, .status = status};
    TF_Code code = find_program(&s);
    if (code == TF_OK) {
        code = tfc_binding_new(s.program, s.lease, s.feeds, s.sizes, programs->runtime, out, status);
        if (code != TF_OK)
            tfc_lease_leave(s.lease);
    }
    tfc_lease_release(s.lease);
    tfc_program_release(s.program);
    tfc_region_free(&s.region);
    return code;
}

TF_Code tfc_explain_request(tfc_graph *graph, const tfc_request *request, const tfc_shape *feeds, tfc_runtime *runtime,
                            tfc_plan *out, TF_Status *status) {
    tfc_region region = {0};
    tfc_premises premises;
    TF_Code code = choose_premises(graph, request, feeds, feeds, first_attempt(runtime), &region, &premises, status);
    if (code == TF_OK)
        code = tfc_make_plan(graph, request, premises, runtime, out, status);
    tfc_region_free(&region);
    return code;
}
