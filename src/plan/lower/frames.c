/* The loops of TensorFlow 1. A frame is all that is connected to an Exit without passing out through an Enter or an
 * Exit. It moves into the body of a _Loop, where its Switches go on deciding what runs. Frames within it move along
 * unchanged. */
#include "plan/lower/lower.h"

typedef enum role { INSIDE, ENTRY, EXIT, VARIABLE, BACK_EDGE } role;

typedef struct member {
    tfc_node *node, *copy;
    int depth; /* How many frames its inputs are in, counting from this one. */
    role role;
    int index; /* Among the arguments or the exits. */
} member;

/* A member's node has one more than its index as its mark. */
typedef struct frame {
    tfc_rewrite *r;
    TFC_VECTOR(member) members;
    int argument_count, exit_count;
    tfc_node *loop;
    tfc_rewrite inside;
} frame;

static member *member_of(const frame *f, const tfc_node *node) {
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a variable has its NextIteration
    return &f->members.items[node->mark - 1];
}

static TF_Code add_member(frame *f, tfc_node *node, int depth) {
    bool is_outside = node == node->graph->arguments || node == node->graph->results;
    if (is_outside || (node->mark && member_of(f, node)->depth != depth))
        return tfc_fail(f->r->status, TF_INVALID_ARGUMENT,
                        "a value is fed into its loop, or passes in or out without Enter or Exit, at '%s'", node->name);
    if (node->mark)
        return TF_OK;
    if (!tfc_vector_push(&f->members, (member){node, .depth = depth}))
        return tfc_out_of_memory(f->r->status);
    node->mark = f->members.count;
    return TF_OK;
}

static TF_Code find_members(frame *f, tfc_node *exit) {
    TFC_TRY(add_member(f, exit, 1));
    for (size_t i = 0; i < f->members.count; i++) {
        const tfc_node *node = f->members.items[i].node;
        int depth = f->members.items[i].depth, output_depth = depth + tfc_frame_depth_change(node);
        for (const tfc_edge *edge = NULL; depth > 0 && (edge = tfc_node_next_edge(node, edge));)
            TFC_TRY(add_member(f, edge->from.node, depth - tfc_frame_depth_change(edge->from.node)));
        for (const tfc_edge *use = node->uses; output_depth > 0 && use; use = use->next_use)
            TFC_TRY(add_member(f, use->to, output_depth));
    }
    return TF_OK;
}

/* The source of the node's first input that is of that type, or NULL. */
static tfc_node *input_of_type(const tfc_node *node, const char *ref_type) {
    for (int i = 0; i < node->input_count; i++)
        if (tfc_is_either(tfc_node_input(node, i).node, ref_type))
            return tfc_node_input(node, i).node;
    return NULL;
}

static role role_of(const member *m) {
    if (m->depth != 1)
        return m->depth == 0 ? ENTRY : INSIDE;
    if (tfc_is_either(m->node, "RefExit"))
        return EXIT;
    if (tfc_is_either(m->node, "RefNextIteration"))
        return BACK_EDGE;
    return input_of_type(m->node, "RefNextIteration") ? VARIABLE : INSIDE;
}

static TF_Code assign_roles(frame *f) {
    for (size_t i = 0; i < f->members.count; i++) {
        member *m = &f->members.items[i];
        m->role = role_of(m);
        if (m->role == ENTRY || m->role == VARIABLE)
            m->index = f->argument_count++;
        else if (m->role == EXIT)
            m->index = f->exit_count++;
        if (m->role == VARIABLE &&
            !(tfc_is_either(m->node, "RefMerge") && m->node->input_count == 2 && input_of_type(m->node, "RefEnter") &&
              !tfc_next_use((tfc_output){m->node, 1}, NULL)))
            return tfc_fail(f->r->status, TF_UNIMPLEMENTED,
                            "'%s' takes a NextIteration, but is not a Merge of that and an Enter", m->node->name);
    }
    return TF_OK;
}

static TF_Code copy_member(frame *f, member *m) {
    if (m->role == INSIDE) {
        m->copy = tfc_graph_clone_node(f->inside.graph, m->node);
        return m->copy ? TF_OK : tfc_out_of_memory(f->r->status);
    }
    f->inside.name = m->node->name;
    TFC_TRY(tfc_add_bare(&f->inside, "Identity", 1, 1, &m->copy));
    m->copy->outputs[0] = m->node->outputs[0];
    return TF_OK;
}

static tfc_output copy_of(const frame *f, tfc_output from) {
    return (tfc_output){member_of(f, from.node)->copy, from.index};
}

/* An Enter is an argument that never changes. A loop variable is another, which starts as its Enter does. */
static TF_Code connect_argument(frame *f, const member *m) {
    const tfc_output argument = {f->inside.graph->arguments, m->index};
    const tfc_node *enter = m->role == ENTRY ? m->node : input_of_type(m->node, "RefEnter");
    *tfc_output_fact(argument) = m->node->outputs[0];
    tfc_edge_connect(&f->loop->inputs[m->index], tfc_node_input(enter, 0));
    tfc_edge_connect(&m->copy->inputs[0], argument);
    tfc_output next = argument;
    if (m->role == VARIABLE)
        next = copy_of(f, (tfc_output){input_of_type(m->node, "RefNextIteration"), 0});
    tfc_edge_connect(tfc_next_edge(f->inside.graph, m->index), next);
    return m->role == ENTRY ? tfc_copy_controls(f->loop, enter, f->r->status) : TF_OK;
}

static TF_Code connect_member(frame *f, const member *m) {
    bool is_argument = m->role == ENTRY || m->role == VARIABLE;
    for (const tfc_edge *edge = NULL; m->role != ENTRY && (edge = tfc_node_next_edge(m->node, edge));) {
        if (edge->input == TFC_CONTROL)
            TFC_TRY(tfc_node_wait_for(m->copy, copy_of(f, edge->from), f->r->status));
        else if (!is_argument)
            tfc_edge_connect(&m->copy->inputs[edge->input], copy_of(f, edge->from));
    }
    if (m->role == EXIT) {
        tfc_edge_connect(&f->inside.graph->results->inputs[m->index], (tfc_output){m->copy, 0});
        f->loop->outputs[m->index] = m->node->outputs[0];
    }
    return is_argument ? connect_argument(f, m) : TF_OK;
}

/* An Exit as clients write it: the only kind of use of a Switch's false output, whose true output leads on. */
static bool is_plain_exit(const tfc_node *exit) {
    const tfc_output from = tfc_node_input(exit, 0);
    if (!tfc_is_either(from.node, "RefSwitch") || from.index != 0 || !tfc_next_use((tfc_output){from.node, 1}, NULL))
        return false;
    for (const tfc_edge *use = NULL; (use = tfc_next_use(from, use));)
        if (!tfc_is_either(use->to, "RefExit"))
            return false;
    return true;
}

/* Any other Exit may have a value while the variables go on. It can give only one, so the first ends the loop. */
static TF_Code stop_at_exit(frame *f, tfc_node *exit, tfc_output *again) {
    tfc_output stop;
    tfc_node *merge;
    TFC_TRY(tfc_add_scalar(&f->inside, TF_BOOL, false, &stop));
    TFC_TRY(tfc_add_gated(&f->inside, stop, tfc_control_of(exit), &stop));
    TFC_TRY(tfc_add_merge(&f->inside, TF_BOOL, 2, &merge));
    tfc_edge_connect(&merge->inputs[0], stop);
    tfc_edge_connect(&merge->inputs[1], *again);
    *again = (tfc_output){merge, 0};
    return TF_OK;
}

/* The loop goes on while its variables get next values. */
static TF_Code connect_again(frame *f) {
    tfc_node *again;
    tfc_output value;
    f->inside.name = f->r->name;
    TFC_TRY(tfc_add_bare(&f->inside, "NoOp", 0, 0, &again));
    for (size_t i = 0; i < f->members.count; i++)
        if (f->members.items[i].role == BACK_EDGE)
            TFC_TRY(tfc_node_add_control(again, f->members.items[i].copy, f->r->status));
    TFC_TRY(tfc_add_scalar(&f->inside, TF_BOOL, again->controls != NULL, &value));
    TFC_TRY(tfc_add_gated(&f->inside, value, tfc_control_of(again), &value));
    for (const member *m = f->members.items; m < f->members.items + f->members.count; m++)
        if (m->role == EXIT && !is_plain_exit(m->node))
            TFC_TRY(stop_at_exit(f, m->copy, &value));
    tfc_edge_connect(tfc_again_edge(f->inside.graph), value);
    return TF_OK;
}

static void remove_member(const frame *f, const member *m) {
    for (tfc_edge *use; m->role == EXIT && (use = m->node->uses);)
        tfc_edge_connect(use, (tfc_output){f->loop, use->input == TFC_CONTROL ? TFC_CONTROL : m->index});
    tfc_node_remove(m->node);
}

static TF_Code move_frame(frame *f, tfc_node *exit) {
    TFC_TRY(find_members(f, exit));
    TFC_TRY(assign_roles(f));
    TFC_TRY(tfc_add_loop(f->r, f->argument_count, f->exit_count, &f->loop));
    f->inside = tfc_rewrite_of(f->r, f->loop->body);
    for (size_t i = 0; i < f->members.count; i++)
        TFC_TRY(copy_member(f, &f->members.items[i]));
    for (size_t i = 0; i < f->members.count; i++)
        TFC_TRY(connect_member(f, &f->members.items[i]));
    TFC_TRY(connect_again(f));
    for (size_t i = 0; i < f->members.count; i++)
        remove_member(f, &f->members.items[i]);
    return TF_OK;
}

TF_Code tfc_lower_frame(tfc_lowering *l, tfc_node *exit) {
    frame f = {l->r};
    TF_Code code = move_frame(&f, exit);
    tfc_vector_free(&f.members);
    return code;
}
