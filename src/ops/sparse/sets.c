/* Set operations. The last axis of a dense or sparse tensor lists the members of one set. */
#include "base/sort.h"
#include "compute/ranking.h"
#include "compute/shapes.h"
#include "compute/sparse.h"
#include "compute/strings.h"

/* ---- Members ---- */

enum { IN_FIRST = 1, IN_SECOND = 2, IN_BOTH = 3 };

typedef struct member {
    int64_t set;       /* Its number, in row-major order. */
    uint64_t key;      /* Rises with the value. Only strings can differ and have the same. */
    const void *value; /* In an operand. */
    int sides;
} member;

typedef struct member_list {
    TF_DataType dtype;
    size_t count;
    member *items;
} member_list;

static TF_Code new_members(const tfc_call *k, TF_DataType dtype, size_t most, member_list *out) {
    *out = (member_list){dtype, 0, tfc_scratch(k, most, sizeof(member))};
    return out->items ? TF_OK : TF_RESOURCE_EXHAUSTED;
}

static void add_member(member_list *list, int64_t set, const tfc_tensor *values, size_t index, int side) {
    uint64_t key = 0;
    if (list->dtype == TF_STRING) {
        const tfc_bytes text = tfc_string_at(values, index);
        for (size_t i = 0; i < TFC_MIN(text.size, sizeof key); i++)
            key |= (uint64_t)(unsigned char)text.data[i] << (56 - 8 * i);
    } else {
        key = (uint64_t)tfc_tensor_int(values, index) ^ UINT64_C(1) << 63;
    }
    list->items[list->count++] = (member){set, key, tfc_tensor_at(values, index), side};
}

static int compare_texts(const member *a, const member *b) {
    const tfc_bytes x = tfc_string_bytes(a->value), y = tfc_string_bytes(b->value);
    const int order = memcmp(x.data, y.data, TFC_MIN(x.size, y.size));
    return order ? order : (x.size > y.size) - (x.size < y.size);
}

/* Members of one set that have one key. */
typedef struct tie {
    const member *all;
    const tfc_keyed *order;
} tie;

static bool text_precedes(const void *context, size_t a, size_t b) {
    const tie *t = context;
    return compare_texts(&t->all[t->order[a].index], &t->all[t->order[b].index]) < 0;
}

/* Appends each value of a tie once, with all the sides that it is on. `places` has room for twice the count. */
static void append_tie(member_list *out, tie t, size_t count, size_t *places) {
    const bool may_differ = out->dtype == TF_STRING && count > 1;
    if (may_differ)
        tfc_sort(count, places, places + count, text_precedes, &t);
    for (size_t i = 0; i < count; i++) {
        const member *next = &t.all[t.order[may_differ ? places[i] : i].index];
        if (i > 0 && (!may_differ || compare_texts(&out->items[out->count - 1], next) == 0))
            out->items[out->count - 1].sides |= next->sides;
        else
            out->items[out->count++] = *next;
    }
}

/* How many items, from the first on, have its key. */
static size_t run_length(const tfc_keyed *items, const tfc_keyed *end) {
    size_t length = 1;
    while (items + length < end && items[length].key == items->key)
        length++;
    return length;
}

/* Sorts the members by set and then by value, and makes one of those that are equal. */
static TF_Code sort_members(const tfc_call *k, member_list all, member_list *out) {
    tfc_keyed *order = tfc_scratch(k, all.count, 2 * sizeof *order);
    size_t *places = tfc_scratch(k, all.dtype == TF_STRING ? all.count : 1, 2 * sizeof *places);
    if (!order || !places)
        return TF_RESOURCE_EXHAUSTED;
    TFC_TRY(new_members(k, all.dtype, all.count, out));
    tfc_keyed *end = order + all.count, *spare = end;
    for (size_t i = 0; i < all.count; i++)
        order[i] = (tfc_keyed){(uint64_t)all.items[i].set, i};
    tfc_sort_keyed(all.count, order, spare);
    while (order < end) {
        const size_t size = run_length(order, end);
        for (size_t i = 0; i < size; i++)
            order[i].key = all.items[order[i].index].key;
        tfc_sort_keyed(size, order, spare);
        for (const tfc_keyed *end_of_set = order + size; order < end_of_set;) {
            const size_t tied = run_length(order, end_of_set);
            append_tie(out, (tie){all.items, order}, tied, places);
            order += tied;
        }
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
                add_member(list, (int64_t)set, values, i, side);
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
        add_member(list, numbers[i], values, i, side);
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
    TFC_TRY(new_members(k, k->in[1]->dtype, k->in[1]->count, &members));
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
        TFC_TRY(tfc_copy_elements(members.dtype, tfc_tensor_at(k->out[1], i), m->value, 1, k->status));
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
    const tfc_tensor *a = k->in[operands[0].values], *b = k->in[operands[1].values];
    TFC_TRY(new_members(k, a->dtype, a->count + b->count, &members));
    TFC_TRY(add_members(k, operands[0], IN_FIRST, &members, &first));
    TFC_TRY(add_members(k, operands[1], IN_SECOND, &members, &second));
    if (!tfc_shape_equal(first, second))
        return tfc_invalid(k, "the sets are arranged as %s and as %s", TFC_SHAPE_TEXT(first), TFC_SHAPE_TEXT(second));
    TFC_TRY(sort_members(k, members, &members));
    size_t count = 0;
    for (size_t i = 0; i < members.count; i++)
        if (kept >> members.items[i].sides & 1)
            members.items[count++] = members.items[i];
    return output_members(k, (member_list){members.dtype, count, members.items}, first);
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
