/* Expansion recurses through the graph to a small fixed depth. */
#include "plan/fuse/polynomial.h"

#include <math.h>
#include <stdlib.h>

#include "compute/elementwise.h"

enum { MAX_DEPTH = 7, MAX_POWER = 4, MAX_FRONTIER = 8, MAX_JUNCTION_DISTANCE = 12 };

/* ---- Arithmetic on polynomials. Each is false if the result is too large. ---- */

static bool add_term(tfc_polynomial *sum, tfc_term term) {
    for (int i = 0; i < sum->count; i++)
        if (memcmp(sum->terms[i].powers, term.powers, TFC_VARIABLES) == 0) {
            sum->terms[i].coefficient += term.coefficient;
            return true;
        }
    if (sum->count == TFC_MAX_TERMS)
        return false;
    sum->terms[sum->count++] = term;
    return true;
}

static bool add(tfc_polynomial *a, const tfc_polynomial *b, double weight) {
    for (int i = 0; i < b->count; i++) {
        tfc_term term = b->terms[i];
        term.coefficient *= weight;
        if (!add_term(a, term))
            return false;
    }
    return true;
}

/* a *= b, which may be a itself. */
static bool multiply(tfc_polynomial *a, const tfc_polynomial *b) {
    tfc_polynomial product = {0};
    for (int i = 0; i < a->count; i++)
        for (int j = 0; j < b->count; j++) {
            tfc_term term = a->terms[i];
            term.coefficient *= b->terms[j].coefficient;
            for (int v = 0; v < TFC_VARIABLES; v++)
                if (abs(term.powers[v] += b->terms[j].powers[v]) > MAX_POWER)
                    return false;
            if (!add_term(&product, term))
                return false;
        }
    *a = product;
    return true;
}

static bool invert(tfc_polynomial *a) {
    if (a->count != 1 || a->terms[0].coefficient == 0)
        return false;
    a->terms[0].coefficient = 1 / a->terms[0].coefficient;
    for (int v = 0; v < TFC_VARIABLES; v++)
        a->terms[0].powers[v] = (signed char)-a->terms[0].powers[v];
    return true;
}

static bool exponentiate(tfc_polynomial *a, const tfc_polynomial *exponent) {
    const tfc_polynomial base = *a;
    double power = exponent->count == 1 ? tfc_coefficient(exponent, (signed char[TFC_VARIABLES]){0}) : 0;
    return (power == 2 || power == 3) && multiply(a, &base) && (power == 2 || multiply(a, &base));
}

double tfc_coefficient(const tfc_polynomial *polynomial, const signed char powers[TFC_VARIABLES]) {
    for (int i = 0; i < polynomial->count; i++)
        if (memcmp(polynomial->terms[i].powers, powers, TFC_VARIABLES) == 0)
            return polynomial->terms[i].coefficient;
    return 0;
}

static bool has_terms_of(const tfc_polynomial *a, const tfc_polynomial *b) {
    for (int i = 0; i < b->count; i++)
        if (!(fabs(tfc_coefficient(a, b->terms[i].powers) - b->terms[i].coefficient) <=
              1e-6 * fabs(b->terms[i].coefficient)))
            return false;
    return true;
}

bool tfc_polynomials_match(const tfc_polynomial *a, const tfc_polynomial *b) {
    return has_terms_of(a, b) && has_terms_of(b, a);
}

/* ---- Reading the graph ---- */

tfc_float_op tfc_kernel_of(const tfc_node *node) {
    const tfc_elementwise *function = tfc_elementwise_of(node);
    return function && node->outputs[0].dtype == TF_FLOAT ? function->kernel : TFC_F32_NONE;
}

static bool is_arithmetic(const tfc_node *node) {
    switch (tfc_kernel_of(node)) {
    case TFC_F32_ADD:
    case TFC_F32_SUB:
    case TFC_F32_MUL:
    case TFC_F32_DIV:
    case TFC_F32_NEG:
    case TFC_F32_RECIPROCAL:
    case TFC_F32_SQUARE:
    case TFC_F32_SQUARED_DIFFERENCE:
        return true;
    default:
        return tfc_node_is(node, "Pow") && node->outputs[0].dtype == TF_FLOAT;
    }
}

static bool read_constant(const tfc_basis *basis, const tfc_tensor *value, tfc_polynomial *out) {
    tfc_shape shape = value->shape, channels = basis->channel_shape;
    bool is_per_channel = shape.rank >= channels.rank && (int64_t)value->count == tfc_shape_count(channels) &&
                          tfc_shape_equal(tfc_shape_slice(shape, shape.rank - channels.rank, shape.rank), channels);
    if (value->count != 1 && !is_per_channel)
        return false;
    out->count = 1;
    out->terms[0] = (tfc_term){((const float *)value->data)[value->count == 1 ? 0 : basis->channel]};
    return isfinite(out->terms[0].coefficient);
}

static bool expand(const tfc_basis *basis, tfc_output tensor, int depth, tfc_polynomial *out) {
    for (int v = 0; v < TFC_VARIABLES; v++)
        if (tfc_output_equal(tensor, basis->variables[v])) {
            out->count = 1;
            out->terms[0] = (tfc_term){1};
            out->terms[0].powers[v] = 1;
            return true;
        }
    if (tfc_constant_of(tensor))
        return read_constant(basis, tfc_constant_of(tensor), out);
    const tfc_node *node = tensor.node;
    tfc_polynomial second;
    second.count = 0;
    if (depth == MAX_DEPTH || !is_arithmetic(node) || !expand(basis, tfc_node_input(node, 0), depth + 1, out) ||
        (node->input_count > 1 && !expand(basis, tfc_node_input(node, 1), depth + 1, &second)))
        return false;
    switch (tfc_kernel_of(node)) {
    case TFC_F32_ADD:
        return add(out, &second, 1);
    case TFC_F32_SUB:
        return add(out, &second, -1);
    case TFC_F32_MUL:
        return multiply(out, &second);
    case TFC_F32_DIV:
        return invert(&second) && multiply(out, &second);
    case TFC_F32_NEG:
        return multiply(out, &(tfc_polynomial){1, {{-1}}});
    case TFC_F32_RECIPROCAL:
        return invert(out);
    case TFC_F32_SQUARE:
    case TFC_F32_SQUARED_DIFFERENCE:
        return add(out, &second, -1) && multiply(out, out);
    default:
        return exponentiate(out, &second);
    }
}

bool tfc_expand(const tfc_basis *basis, tfc_output tensor, tfc_polynomial *out) {
    const tfc_fact *fact = tfc_output_fact(tensor);
    return fact->dtype == TF_FLOAT && fact->shape.rank >= 0 &&
           fact->shape.rank == tfc_output_fact(basis->variables[0])->shape.rank && expand(basis, tensor, 0, out);
}

bool tfc_expands_to(const tfc_basis *basis, tfc_output tensor, const tfc_polynomial *wanted) {
    tfc_polynomial found;
    return tfc_expand(basis, tensor, &found) && tfc_polynomials_match(&found, wanted);
}

tfc_output tfc_arithmetic_source(tfc_output tensor) {
    for (int i = 0; is_arithmetic(tensor.node) && i < tensor.node->input_count; i++)
        if (!tfc_constant_of(tfc_node_input(tensor.node, i)))
            return tfc_node_input(tensor.node, i);
    return (tfc_output){0};
}

/* The frontier holds the nodes that the tensor has reached, latest first. The earliest moves on, until one is left. */
tfc_output tfc_next_junction(tfc_output tensor) {
    tfc_node *frontier[MAX_FRONTIER];
    int count = 0;
    for (int distance = 0; distance < MAX_JUNCTION_DISTANCE; distance++) {
        for (const tfc_edge *use = NULL; (use = tfc_next_use(tensor, use));) {
            int place = 0;
            while (place < count && frontier[place]->id > use->to->id)
                place++;
            if (place < count && frontier[place] == use->to)
                continue;
            if (count == MAX_FRONTIER || !is_arithmetic(use->to))
                return (tfc_output){0};
            memmove(frontier + place + 1, frontier + place, (size_t)(count++ - place) * sizeof(tfc_node *));
            frontier[place] = use->to;
        }
        if (count <= 1)
            return (tfc_output){count ? frontier[0] : NULL};
        tensor = (tfc_output){frontier[--count]};
    }
    return (tfc_output){0};
}
