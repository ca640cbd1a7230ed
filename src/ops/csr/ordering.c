/* An order of elimination that keeps a Cholesky factor sparse: always a row of the least approximate degree.
 *
 * Eliminating a row joins all its neighbours. As in Amestoy, Davis and Duff's method, they are kept as one clique in
 * place of so many edges, and a degree is bounded by the sizes of a row's cliques outside the newest. */
#include <math.h>

#include "ops/csr/csr.h"

enum { NONE = -1 };

typedef TFC_VECTOR(int32_t) row_list;

typedef enum row_state { WAITING, CLIQUE, ABSORBED, DENSE } row_state;

typedef struct row {
    row_state state;
    row_list links;                 /* Of a waiting row, its neighbours and its cliques. Of a clique, its rows. */
    int32_t joined_by;              /* The last clique that took in this row, or that met this clique. */
    int32_t outside;                /* Of a clique: how many of its rows are not in that one. */
    int32_t degree, previous, next; /* The rows of one degree are in a list. */
} row;

typedef struct elimination {
    int32_t size, least_degree;
    row *rows;
    int32_t *first_of_degree;
} elimination;

static void enlist(elimination *e, int32_t index, int32_t degree) {
    row *r = &e->rows[index];
    r->degree = degree;
    r->previous = NONE;
    r->next = e->first_of_degree[degree];
    if (r->next != NONE)
        e->rows[r->next].previous = index;
    e->first_of_degree[degree] = index;
    e->least_degree = TFC_MIN(e->least_degree, degree);
}

static void delist(elimination *e, const row *r) {
    *(r->previous == NONE ? &e->first_of_degree[r->degree] : &e->rows[r->previous].next) = r->next;
    if (r->next != NONE)
        e->rows[r->next].previous = r->previous;
}

/* These are all false when memory runs out. */
static bool join(elimination *e, int32_t pivot, int32_t index, row_list *clique) {
    row *r = &e->rows[index];
    if (r->state != WAITING || r->joined_by == pivot)
        return true;
    r->joined_by = pivot;
    return tfc_vector_push(clique, index);
}

/* The pivot becomes the clique of its neighbours and of the rows of its cliques, which it absorbs. */
static bool form_clique(elimination *e, int32_t pivot) {
    row_list links = e->rows[pivot].links, *clique = &e->rows[pivot].links;
    *clique = (row_list){0};
    e->rows[pivot].state = CLIQUE;
    bool ok = true;
    for (size_t i = 0; ok && i < links.count; i++) {
        row *linked = &e->rows[links.items[i]];
        ok = join(e, pivot, links.items[i], clique);
        if (linked->state != CLIQUE)
            continue;
        for (size_t j = 0; ok && j < linked->links.count; j++)
            ok = join(e, pivot, linked->links.items[j], clique);
        linked->state = ABSORBED;
        tfc_vector_free(&linked->links);
    }
    tfc_vector_free(&links);
    return ok;
}

static void measure_cliques(elimination *e, int32_t pivot, const row *member) {
    for (size_t i = 0; i < member->links.count; i++) {
        row *clique = &e->rows[member->links.items[i]];
        if (clique->state != CLIQUE)
            continue;
        if (clique->joined_by != pivot)
            clique->outside = (int32_t)clique->links.count;
        clique->joined_by = pivot;
        clique->outside--;
    }
}

/* Drops the links that the pivot's clique makes needless, and links to that. */
static bool update_member(elimination *e, int32_t pivot, int32_t index) {
    row *member = &e->rows[index];
    int64_t degree = (int64_t)e->rows[pivot].links.count - 1;
    size_t kept = 0;
    for (size_t i = 0; i < member->links.count; i++) {
        const int32_t link = member->links.items[i];
        const row *linked = &e->rows[link];
        int32_t adds = linked->state == WAITING ? linked->joined_by != pivot : 0;
        if (linked->state == CLIQUE && link != pivot)
            adds = linked->outside;
        if (adds > 0)
            member->links.items[kept++] = link;
        degree += adds;
    }
    member->links.count = kept;
    delist(e, member);
    enlist(e, index, (int32_t)TFC_MIN(degree, e->size - 1));
    return tfc_vector_push(&member->links, pivot);
}

static bool eliminate(elimination *e, int32_t pivot) {
    const row_list *clique = &e->rows[pivot].links;
    delist(e, &e->rows[pivot]);
    bool ok = form_clique(e, pivot);
    for (size_t i = 0; ok && i < clique->count; i++)
        measure_cliques(e, pivot, &e->rows[clique->items[i]]);
    for (size_t i = 0; ok && i < clique->count; i++)
        ok = update_member(e, pivot, clique->items[i]);
    return ok;
}

static bool link_rows(elimination *e, const tfc_csr *m, int64_t matrix) {
    for (int64_t i = m->starts[matrix * m->rows]; i < m->starts[(matrix + 1) * m->rows]; i++) {
        int32_t a = (int32_t)(m->entries.items[i].row % m->rows), b = (int32_t)m->entries.items[i].column;
        if (b < a && !(tfc_vector_push(&e->rows[a].links, b) && tfc_vector_push(&e->rows[b].links, a)))
            return false;
    }
    return true;
}

/* Rows with very many neighbours go last at once, or every step would walk their links. */
static TF_Code order_rows(const tfc_call *k, elimination *e, int32_t *order) {
    int32_t end = e->size;
    for (int32_t i = e->size - 1; i >= 0; i--) {
        size_t degree = e->rows[i].links.count;
        if ((double)degree > 10 * sqrt(e->size)) {
            e->rows[i].state = DENSE;
            order[--end] = i;
        } else {
            enlist(e, i, (int32_t)TFC_MIN(degree, (size_t)e->size - 1));
        }
    }
    for (int32_t step = 0; step < end; step++) {
        TFC_TRY(tfc_check_interruption(k->interruption, k->status));
        while (e->first_of_degree[e->least_degree] == NONE)
            e->least_degree++;
        order[step] = e->first_of_degree[e->least_degree];
        if (!eliminate(e, order[step]))
            return tfc_out_of_memory(k->status);
    }
    return TF_OK;
}

static TF_Code order_matrix(const tfc_call *k, elimination *e, const tfc_csr *m, int64_t matrix) {
    for (int32_t i = 0; i < e->size; i++) {
        e->rows[i] = (row){.joined_by = NONE};
        e->first_of_degree[i] = NONE;
    }
    TF_Code code = link_rows(e, m, matrix) ? order_rows(k, e, tfc_tensor_at(k->out[0], (size_t)(matrix * m->rows)))
                                           : tfc_out_of_memory(k->status);
    for (int32_t i = 0; i < e->size; i++)
        tfc_vector_free(&e->rows[i].links);
    return code;
}

static TF_Code ordering_shape(tfc_infer *c) {
    tfc_shape dense = tfc_csr_input_shape(c, 0);
    return tfc_set_output_shape(c, 0, tfc_shape_slice(dense, 0, dense.rank - 1));
}

static TF_Code ordering_run(const tfc_call *k) {
    const tfc_csr *m;
    TFC_TRY(tfc_input_csr(k, 0, &m));
    if (m->rows != m->columns)
        return tfc_invalid(k, "the matrix must be square, not of shape %s", TFC_SHAPE_TEXT(TFC_CSR_SHAPE(m)));
    TFC_TRY(tfc_new_output(k, 0, tfc_shape_slice(TFC_CSR_SHAPE(m), 0, m->rank - 1)));
    elimination e = {.size = (int32_t)m->rows,
                     .rows = tfc_scratch(k, (size_t)m->rows, sizeof(row)),
                     .first_of_degree = tfc_scratch(k, (size_t)m->rows, sizeof(int32_t))};
    if (!e.rows || !e.first_of_degree)
        return TF_RESOURCE_EXHAUSTED;
    for (int64_t matrix = 0; m->rows > 0 && matrix < m->batch; matrix++)
        TFC_TRY(order_matrix(k, &e, m, matrix));
    return TF_OK;
}

const tfc_op tfc_op_SparseMatrixOrderingAMD = TFC_CSR_OP(ordering_shape, ordering_run);
