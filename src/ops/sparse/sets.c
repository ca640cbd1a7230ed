/* Set operations. The last axis of a dense or sparse tensor lists the members of one set. */
#include "base/sort.h"
#include "compute/shapes.h"
#include "compute/sparse.h"
#include "compute/strings.h"

/* ---- Members ---- */

enum { IN_FIRST = 1, IN_SECOND = 2, IN_BOTH = 3 };

typedef struct member {
    int64_t set; /* Its number, in row-major order. */
    const tfc_tensor *values;
    size_t index;
    int sides;
} member;

typedef struct member_list {
    size_t count;
    member *items;
} member_list;

static int compare_members(const member *a, const member *b) {
    if (a->set != b->set)
        return a->set < b->set ? -1 : 1;
    if (a->values->dtype != TF_STRING) {
        int64_t x = tfc_tensor_int(a->values, a->index), y = tfc_tensor_int(b->values, b->index);
        return (x > y) - (x < y);
    }
    tfc_bytes x = tfc_string_at(a->values, a->index), y = tfc_string_at(b->values, b->index);
    int order = memcmp(x.data, y.data, TFC_MIN(x.size, y.size));
    return order ? order : (x.size > y.size) - (x.size < y.size);
}

static bool member_precedes(const void *items, size_t a, size_t b) {
    return compare_members((const member *)items + a, (const member *)items + b) < 0;
}

static TF_Code new_members(const tfc_call *k, size_t most, member_list *out) {
    *out = (member_list){0, tfc_scratch(k, most, sizeof(member))};
    return out->items ? TF_OK : TF_RESOURCE_EXHAUSTED;
}

/* Sorts the members, and makes one of those that are equal. */
static TF_Code sort_members(const tfc_call *k, member_list all, member_list *out) {
    size_t *order = tfc_scratch(k, all.count, 2 * sizeof *order);
    if (!order)
        return TF_RESOURCE_EXHAUSTED;
    TFC_TRY(new_members(k, all.count, out));
    tfc_sort(all.count, order, order + all.count, member_precedes, all.items);
    for (size_t i = 0; i < all.count; i++) {
        const member *next = &all.items[order[i]];
        if (out->count > 0 && compare_members(&out->items[out->count - 1], next) == 0)
            out->items[out->count - 1].sides |= next->sides;
        else
            out->items[out->count++] = *next;
    }
    return TF_OK;
}

/* ---- Operands ---- */

/* A dense one has only values. */
typedef tfc_sparse_ports operand;

static TF_Code operand_rank(tfc_infer *c, operand ports, int64_t *rank) {
    tfc_sparse_size size = {.rank = tfc_input_shape(c, ports.values).rank};
    if (ports.indices != TFC_NO_PORT)
        TFC_TRY(tfc_require_sparse(c, ports, &size));
    *rank = size.rank;
    return *rank == 0 || *rank == 1 ? tfc_invalid(c, "sets must have rank 2 or more") : TF_OK;
}

/* Appends the operand's members, and gives the shape in which its sets are arranged. */
static TF_Code add_members(const tfc_call *k, operand ports, int side, member_list *list, tfc_shape *sets) {
    const tfc_tensor *values = k->in[ports.values];
    if (ports.indices == TFC_NO_PORT) {
        *sets = tfc_shape_slice(values->shape, 0, values->shape.rank - 1);
        size_t width = (size_t)tfc_shape_dim(values->shape, -1);
        for (size_t i = 0, set = 0; i < values->count; set++)
            for (size_t end = i + width; i < end; i++)
                list->items[list->count++] = (member){(int64_t)set, values, i, side};
        return TF_OK;
    }
    tfc_sparse sparse;
    int64_t *numbers;
    TFC_TRY(tfc_read_sparse(k, ports, &sparse));
    *sets = tfc_shape_slice(sparse.shape, 0, sparse.shape.rank - 1);
    if (tfc_shape_count(*sets) < 0)
        return tfc_invalid(k, "the shape %s holds too many sets", TFC_SHAPE_TEXT(sparse.shape));
    if (tfc_attr_bool(k->attrs, "validate_indices"))
        TFC_TRY(tfc_check_sparse_order(k, &sparse));
    TFC_TRY(tfc_sparse_offsets(k, &sparse, *sets, 0, &numbers));
    for (size_t i = 0; i < sparse.count; i++)
        list->items[list->count++] = (member){numbers[i], values, i, side};
    return TF_OK;
}

/* ---- SetSize ---- */

static TF_Code set_size_shape(tfc_infer *c) {
    int64_t rank;
    tfc_shape shape;
    TFC_TRY(operand_rank(c, tfc_ports_from(0), &rank));
    TFC_TRY(tfc_input_as_shape(c, 2, &shape));
    return tfc_set_output_shape(c, 0, tfc_shape_slice(shape, 0, shape.rank - 1));
}

static TF_Code set_size_run(const tfc_call *k) {
    member_list members;
    tfc_shape sets;
    TFC_TRY(new_members(k, k->in[1]->count, &members));
    TFC_TRY(add_members(k, tfc_ports_from(0), IN_FIRST, &members, &sets));
    TFC_TRY(sort_members(k, members, &members));
    int32_t *sizes = k->out[0]->data;
    tfc_clear_elements(TF_INT32, sizes, k->out[0]->count);
    for (size_t i = 0; i < members.count; i++)
        sizes[members.items[i].set]++;
    return TF_OK;
}

const tfc_op tfc_op_SetSize = {.flags = TFC_OP_PURE, .shape = set_size_shape, .run = set_size_run};

/* ---- Operations on two sets ---- */

/* A bit for each value of `sides` that the result keeps. */
static TF_Code read_operation(const tfc_call *k, unsigned *kept) {
    static const struct {
        const char *name;
        unsigned kept;
    } operations[] = {{"a-b", 1 << IN_FIRST},
                      {"b-a", 1 << IN_SECOND},
                      {"intersection", 1 << IN_BOTH},
                      {"union", 1 << IN_FIRST | 1 << IN_SECOND | 1 << IN_BOTH}};
    const char *name = tfc_attr_string(k->attrs, "set_operation").data;
    for (size_t i = 0; i < TFC_COUNT_OF(operations); i++) {
        *kept = operations[i].kept;
        if (tfc_equal_in_any_case(name, operations[i].name))
            return TF_OK;
    }
    return tfc_invalid(k, "set_operation must be a-b, b-a, intersection or union, not '%s'", name);
}

static TF_Code output_members(const tfc_call *k, member_list members, tfc_shape sets) {
    int64_t *index, position = 0;
    tfc_shape shape;
    TFC_TRY(tfc_concat_shapes(TFC_SHAPES_IN(k), sets, TFC_SHAPE(0), &shape));
    TFC_TRY(tfc_new_sparse_outputs(k, tfc_ports_from(0), members.count, shape, &index));
    int64_t *widest = tfc_tensor_at(k->out[2], (size_t)sets.rank);
    for (size_t i = 0; i < members.count; i++, index += sets.rank + 1) {
        const member *m = &members.items[i];
        position = i > 0 && m[-1].set == m->set ? position + 1 : 0;
        for (int64_t axis = sets.rank - 1, rest = m->set; axis >= 0; rest /= sets.dims[axis--])
            index[axis] = rest % sets.dims[axis];
        index[sets.rank] = position;
        *widest = TFC_MAX(*widest, position + 1);
        TFC_TRY(tfc_copy_elements(m->values->dtype, tfc_tensor_at(k->out[1], i), tfc_tensor_at(m->values, m->index), 1,
                                  k->status));
    }
    return TF_OK;
}

static TF_Code operation_shape(tfc_infer *c) {
    const operand *operands = c->data;
    int64_t first, second;
    TFC_TRY(operand_rank(c, operands[0], &first));
    TFC_TRY(operand_rank(c, operands[1], &second));
    TFC_TRY(tfc_merge_dims(c, first, second, &first));
    return tfc_set_sparse_shapes(c, tfc_ports_from(0), TFC_UNKNOWN, first);
}

static TF_Code operation_run(const tfc_call *k) {
    const operand *operands = k->data;
    unsigned kept;
    member_list members;
    tfc_shape first, second;
    TFC_TRY(read_operation(k, &kept));
    TFC_TRY(new_members(k, k->in[operands[0].values]->count + k->in[operands[1].values]->count, &members));
    TFC_TRY(add_members(k, operands[0], IN_FIRST, &members, &first));
    TFC_TRY(add_members(k, operands[1], IN_SECOND, &members, &second));
    if (!tfc_shape_equal(first, second))
        return tfc_invalid(k, "the sets are arranged as %s and as %s", TFC_SHAPE_TEXT(first), TFC_SHAPE_TEXT(second));
    TFC_TRY(sort_members(k, members, &members));
    size_t count = 0;
    for (size_t i = 0; i < members.count; i++)
        if (kept >> members.items[i].sides & 1)
            members.items[count++] = members.items[i];
    return output_members(k, (member_list){count, members.items}, first);
}

static const operand both_dense[] = {{TFC_NO_PORT, 0, TFC_NO_PORT}, {TFC_NO_PORT, 1, TFC_NO_PORT}};
static const operand first_dense[] = {{TFC_NO_PORT, 0, TFC_NO_PORT}, {1, 2, 3}};
static const operand both_sparse[] = {{0, 1, 2}, {3, 4, 5}};

const tfc_op tfc_op_DenseToDenseSetOperation = {
    .flags = TFC_OP_PURE | TFC_OP_MAKES_OUTPUTS, .shape = operation_shape, .run = operation_run, .data = both_dense};
const tfc_op tfc_op_DenseToSparseSetOperation = {
    .flags = TFC_OP_PURE | TFC_OP_MAKES_OUTPUTS, .shape = operation_shape, .run = operation_run, .data = first_dense};
const tfc_op tfc_op_SparseToSparseSetOperation = {
    .flags = TFC_OP_PURE | TFC_OP_MAKES_OUTPUTS, .shape = operation_shape, .run = operation_run, .data = both_sparse};
