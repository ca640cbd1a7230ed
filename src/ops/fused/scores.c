/* The rows go through all the steps a few at a time, so that they stay in L1. A mask is worked out beside them, and
 * only where its operands have changed. Unless it is large, a worker keeps a whole group's for the next head. */
#include "ops/fused/scores.h"

#include "op/registry.h"

enum { CHUNK_ELEMENTS = 2048, MOST_KEPT_ELEMENTS = 1 << 19 };

typedef struct step {
    tfc_score_step kind;
    TF_DataType dtype;
    bool follows_scores, writes_over_scores;
    bool varies_by_query;
    int operand_count, operands[TFC_STEP_OPERANDS];
    tfc_typed_function function; /* A softmax has its scale as the parameter. */
    int input;                   /* Of an operand, with its view. */
    tfc_row_view view;
} step;

struct tfc_score_program {
    tfc_score_blocks blocks;
    size_t chunk_rows, block_chunks;
    size_t kept_chunks; /* Of a step that varies by query: a group's, or 1. */
    int step_count;
    step steps[];
};

/* A step's result for one chunk. */
typedef struct result {
    const void *data;
    char *buffer;
    uint64_t version;           /* It is out of date if an operand has a higher one. */
    size_t row_count, *offsets; /* The rows of an operand that it holds. */
} result;

struct tfc_score_memory {
    uint64_t latest_version;
    result *results[TFC_MOST_SCORE_STEPS]; /* For each step, its kept chunks. */
};

/* The earliest of a step's operands that follow the scores, or -1. Any other is a detour from that one. */
static int previous_on_path(const tfc_score_program *program, int index) {
    const step *s = &program->steps[index];
    int earliest = -1;
    for (int i = 0; i < s->operand_count; i++)
        if (program->steps[s->operands[i]].follows_scores && (earliest < 0 || s->operands[i] < earliest))
            earliest = s->operands[i];
    return earliest;
}

const tfc_score_program *tfc_prepare_scores(tfc_infer *c, tfc_score_blocks blocks, const int64_t *layout) {
    const tfc_attr_value kinds = tfc_attr_list(c->attrs, "kinds", TF_ATTR_INT);
    const TF_DataType *types = tfc_attr_list(c->attrs, "types", TF_ATTR_TYPE).types;
    const tfc_bytes *names = tfc_attr_list(c->attrs, "ops", TF_ATTR_STRING).strings;
    const int64_t *operands = tfc_attr_list(c->attrs, "operands", TF_ATTR_INT).ints;
    const float *parameters = tfc_attr_list(c->attrs, "parameters", TF_ATTR_FLOAT).floats;
    tfc_score_program *program = tfc_region_alloc(c->region, 1, sizeof *program + (size_t)kinds.count * sizeof(step));
    if (!program)
        return NULL;
    program->blocks = blocks;
    program->chunk_rows = TFC_MIN(blocks.rows, tfc_divide_up(CHUNK_ELEMENTS, blocks.keys));
    program->block_chunks = tfc_divide_up(blocks.rows, program->chunk_rows);
    const bool keeps_group = blocks.count * blocks.rows <= MOST_KEPT_ELEMENTS / blocks.keys;
    program->kept_chunks = keeps_group ? blocks.count * program->block_chunks : 1;
    program->step_count = kinds.count;
    for (int i = 0, input = TFC_ATTENTION_OPERANDS; i < kinds.count; i++, operands += TFC_STEP_OPERANDS) {
        step *s = &program->steps[i];
        *s = (step){.kind = (tfc_score_step)kinds.ints[i], .dtype = types[i], .follows_scores = i == 0};
        for (; s->operand_count < TFC_STEP_OPERANDS && operands[s->operand_count] >= 0; s->operand_count++) {
            s->operands[s->operand_count] = (int)operands[s->operand_count];
            s->follows_scores |= program->steps[operands[s->operand_count]].follows_scores;
            s->varies_by_query |= program->steps[operands[s->operand_count]].varies_by_query;
        }
        s->function.parameter.number = parameters[i];
        if (s->kind == TFC_SCORES_FUNCTION) {
            s->function = tfc_function_in_type(c->runtime->isa, tfc_op_find(names[i].data)->data, s->operand_count,
                                               types[operands[s->operand_count - 1]], parameters[i]);
        } else if (s->kind == TFC_SCORES_OPERAND) {
            s->input = input++;
            s->view = tfc_read_row_view(&layout);
            s->varies_by_query = s->view.strides[0] != 0;
        }
    }
    for (int i = kinds.count - 1; i >= 0; i = previous_on_path(program, i))
        program->steps[i].writes_over_scores = true;
    return program;
}

static size_t kept_chunks(const tfc_score_program *program, const step *s) {
    return s->varies_by_query && !s->follows_scores ? program->kept_chunks : 1;
}

tfc_score_memory *tfc_new_score_memory(const tfc_call *k, const tfc_score_program *program) {
    tfc_score_memory *memory = tfc_scratch(k, 1, sizeof *memory);
    if (!memory)
        return NULL;
    memory->latest_version = 0;
    for (int i = 0; i < program->step_count; i++) {
        const step *s = &program->steps[i];
        const size_t chunks = kept_chunks(program, s), rows = s->writes_over_scores ? 0 : program->chunk_rows;
        const size_t bytes = tfc_round_up(rows * program->blocks.keys * tfc_dtype_size(s->dtype), TFC_ALIGNMENT);
        result *results = memory->results[i] = tfc_scratch(k, chunks, sizeof *results);
        size_t *offsets = tfc_scratch(k, chunks * rows, sizeof *offsets);
        char *buffers = tfc_scratch(k, chunks, bytes);
        if (!results || !offsets || !buffers)
            return NULL;
        for (size_t j = 0; j < chunks; j++)
            results[j] = (result){.buffer = buffers + j * bytes, .offsets = offsets + j * rows};
    }
    return memory;
}

static void repeat_element(const tfc_isa *isa, size_t size, size_t times, const char *element, char *to) {
    if (size == sizeof(float))
        isa->elementwise->repeat(1, times, element, to);
    else if (size == 1)
        memset(to, *element, times);
    else
        for (size_t i = 0; i < times; i++)
            memcpy(to + i * size, element, size);
}

/* Returns whether the result has changed. */
static bool load_operand(const tfc_call *k, const step *s, size_t keys, size_t first, size_t count, result *r) {
    size_t offsets[TFC_MOST_BLOCK_ROWS];
    tfc_locate_rows(&s->view, first, count, offsets);
    if (count <= r->row_count && memcmp(offsets, r->offsets, count * sizeof *offsets) == 0)
        return false;
    r->row_count = count;
    bool is_dense = s->view.key_stride == 1;
    for (size_t i = 0; i < count; i++) {
        r->offsets[i] = offsets[i];
        is_dense &= offsets[i] == offsets[0] + i * keys;
    }
    const size_t size = tfc_dtype_size(s->dtype);
    const char *elements = k->in[s->input]->data;
    r->data = is_dense ? elements + offsets[0] * size : r->buffer;
    for (size_t i = 0; i < count && !is_dense; i++) {
        if (s->view.key_stride == 1)
            memcpy(r->buffer + i * keys * size, elements + offsets[i] * size, keys * size);
        else
            repeat_element(k->isa, size, keys, elements + offsets[i] * size, r->buffer + i * keys * size);
    }
    return true;
}

/* Some rows of a block. */
typedef struct chunk {
    size_t number; /* Within its group. */
    size_t first, count;
    float *scores;
} chunk;

static void weigh_chunk(const tfc_call *k, const tfc_score_program *program, tfc_score_memory *memory, chunk c) {
    const size_t keys = program->blocks.keys;
    const uint64_t version = ++memory->latest_version;
    result *results[TFC_MOST_SCORE_STEPS] = {&(result){.data = c.scores, .version = version}};
    for (int i = 1; i < program->step_count; i++) {
        const step *s = &program->steps[i];
        result *r = results[i] = &memory->results[i][kept_chunks(program, s) > 1 ? c.number : 0];
        const void *arguments[TFC_STEP_OPERANDS + 1];
        bool is_stale = s->kind == TFC_SCORES_OPERAND && load_operand(k, s, keys, c.first, c.count, r);
        for (int j = 0; j < s->operand_count; j++) {
            arguments[j] = results[s->operands[j]]->data;
            is_stale |= results[s->operands[j]]->version > r->version;
        }
        r->version = is_stale ? version : r->version;
        if (!is_stale || s->kind == TFC_SCORES_OPERAND)
            continue;
        arguments[s->operand_count] = &s->function.parameter;
        void *out = s->writes_over_scores ? (void *)c.scores : r->buffer;
        r->data = out;
        if (s->kind == TFC_SCORES_SOFTMAX)
            k->isa->normalization->softmax(c.count, keys, s->function.parameter.number, c.scores, c.scores);
        else if (s->kind == TFC_SCORES_CAST)
            tfc_convert(c.count * keys, program->steps[s->operands[0]].dtype, arguments[0], s->dtype, out);
        else
            s->function.loop(c.count * keys, arguments, out);
    }
}

void tfc_weigh_scores(const tfc_call *k, const tfc_score_program *program, tfc_score_memory *memory, size_t block,
                      size_t first, size_t count, float *scores) {
    size_t number = block * program->block_chunks;
    for (size_t row = 0; row < count; row += program->chunk_rows)
        weigh_chunk(k, program, memory,
                    (chunk){number++, first + row, TFC_MIN(program->chunk_rows, count - row),
                            scores + row * program->blocks.keys});
}
