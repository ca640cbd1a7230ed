/* _Chain. Preparing turns value numbers into places: the inputs' blocks, the outputs' blocks and temporaries. */
#include "ops/fused/chain.h"

#include "compute/elementwise.h"
#include "op/registry.h"

enum { TEMPORARY_BYTES = 2048, MAX_VALUES = TFC_MAX_BROADCAST_INPUTS + TFC_MAX_CHAIN_STEPS };

typedef struct step {
    tfc_typed_function function;
    int operand_count;
    int operands[TFC_STEP_OPERANDS]; /* Value numbers. */
    int output, temporary;           /* Where the result goes: the former unless that is -1. */
} step;

typedef struct chain {
    const tfc_broadcast *broadcast;
    size_t cost;
    int step_count;
    step steps[];
} chain;

static TF_Code chain_shape(tfc_infer *c) {
    TFC_TRY(tfc_broadcast_shape(c));
    for (int i = 1; i < c->output_count; i++)
        c->out[i].shape = c->out[0].shape;
    return TF_OK;
}

/* `types` has each value's. */
static void read_steps(const tfc_infer *c, const TF_DataType types[], chain *ch) {
    const tfc_bytes *names = tfc_attr_list(c->attrs, "ops", TF_ATTR_STRING).strings;
    const int64_t *operands = tfc_attr_list(c->attrs, "operands", TF_ATTR_INT).ints;
    const float *parameters = tfc_attr_list(c->attrs, "parameters", TF_ATTR_FLOAT).floats;
    for (int i = 0; i < ch->step_count; i++, operands += TFC_STEP_OPERANDS) {
        step *s = &ch->steps[i];
        for (; s->operand_count < TFC_STEP_OPERANDS && operands[s->operand_count] >= 0; s->operand_count++)
            s->operands[s->operand_count] = (int)operands[s->operand_count];
        s->function = tfc_function_in_type(c->runtime->isa, tfc_op_find(names[i].data)->data, s->operand_count,
                                           types[s->operands[s->operand_count - 1]], parameters[i]);
        s->output = -1;
        ch->cost += s->function.cost;
    }
    const int64_t *results = tfc_attr_list(c->attrs, "results", TF_ATTR_INT).ints;
    for (int i = 0; i < c->output_count; i++)
        ch->steps[results[i] - c->input_count].output = i;
}

/* A step overwrites a temporary operand that nothing later reads, if its elements are as large. */
static void share_temporaries(int input_count, const TF_DataType types[], chain *ch) {
    int last_use[MAX_VALUES];
    for (int i = 0; i < ch->step_count; i++)
        for (int j = 0; j < ch->steps[i].operand_count; j++)
            last_use[ch->steps[i].operands[j]] = i;
    for (int i = 0; i < ch->step_count; i++) {
        step *s = &ch->steps[i];
        s->temporary = i;
        for (int j = 0; j < s->operand_count; j++) {
            int value = s->operands[j];
            if (value >= input_count && last_use[value] == i && types[value] == types[input_count + i])
                s->temporary = ch->steps[value - input_count].temporary;
        }
    }
}

static TF_Code chain_prepare(tfc_infer *c) {
    tfc_attr_value step_types = tfc_attr_list(c->attrs, "types", TF_ATTR_TYPE);
    chain *ch = tfc_new_state(c, sizeof *ch + (size_t)step_types.count * sizeof(step));
    if (!ch)
        return tfc_out_of_memory(c->status);
    ch->step_count = step_types.count;
    TF_DataType types[MAX_VALUES];
    tfc_broadcast_input inputs[TFC_MAX_BROADCAST_INPUTS];
    size_t widest = 1;
    for (int i = 0; i < c->input_count + ch->step_count; i++) {
        types[i] = i < c->input_count ? c->in[i].dtype : step_types.types[i - c->input_count];
        widest = TFC_MAX(widest, tfc_dtype_size(types[i]));
        if (i < c->input_count)
            inputs[i] = (tfc_broadcast_input){tfc_input_shape(c, i), tfc_dtype_size(types[i])};
    }
    read_steps(c, types, ch);
    share_temporaries(c->input_count, types, ch);
    ch->broadcast = tfc_broadcast_new(c->region, c->out[0].shape, c->input_count, inputs, TEMPORARY_BYTES / widest);
    return ch->broadcast ? TF_OK : tfc_out_of_memory(c->status);
}

static void run_steps(const void *context, size_t first, size_t n, const void *const in[]) {
    const tfc_call *k = context;
    const chain *ch = k->state;
    _Alignas(TFC_ALIGNMENT) char temporaries[TFC_MAX_CHAIN_STEPS][TEMPORARY_BYTES];
    const void *results[TFC_MAX_CHAIN_STEPS];
    for (int i = 0; i < ch->step_count; i++) {
        const step *s = &ch->steps[i];
        const void *arguments[TFC_STEP_OPERANDS + 1];
        for (int j = 0; j < s->operand_count; j++)
            arguments[j] =
                s->operands[j] < k->input_count ? in[s->operands[j]] : results[s->operands[j] - k->input_count];
        arguments[s->operand_count] = &s->function.parameter;
        void *result = s->output >= 0 ? tfc_tensor_at(k->out[s->output], first) : temporaries[s->temporary];
        s->function.loop(n, arguments, result);
        results[i] = result;
    }
}

static TF_Code chain_run(const tfc_call *k) {
    const chain *ch = k->state;
    const void *inputs[TFC_MAX_BROADCAST_INPUTS];
    for (int i = 0; i < k->input_count; i++)
        inputs[i] = k->in[i]->data;
    tfc_broadcast_run(k, ch->broadcast, inputs, ch->cost, run_steps, k);
    return TF_OK;
}

/* TensorFlow's own kind of chain, which a plan takes apart. */
const tfc_op tfc_op__UnaryOpsComposition = {.flags = TFC_OP_PURE | TFC_OP_NEEDS_PLAN, .shape = tfc_unchanged_shape};

const tfc_op tfc_op__Chain = {
    .flags = TFC_OP_PURE | TFC_OP_IN_PLACE | TFC_OP_TAKES_SYMBOLS,
    .shape = chain_shape,
    .prepare = chain_prepare,
    .run = chain_run,
    .signature = "_Chain(inputs: Tin) -> (outputs: Tout) {Tin: list(type); Tout: list(type); ops: list(string); "
                 "parameters: list(float); types: list(type); operands: list(int); results: list(int)}"};
