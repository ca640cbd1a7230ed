/* The rows go through all the steps a chunk at a time, so that they stay in L1. A mask is worked out beside them, and
 * only where its operands have changed. A worker keeps a whole block's, for the same queries of the next head. */
#include "ops/fused/scores.h"

#include "op/registry.h"

enum { CHUNK_ELEMENTS = 2048 };

/* A step's result for one chunk, unless it writes over the scores. It is for all the keys, whatever the span. */
typedef struct result {
    const char *data;
    char *buffer;
    uint64_t version; /* It is out of date if an operand has a higher one. */
    size_t row_count;
    size_t *offsets; /* Where an operand's rows came from. */
} result;

struct tfc_score_memory {
    uint64_t latest_version;
    result *results[TFC_MOST_SCORE_STEPS]; /* For each step, its kept chunks. */
    /* The block that was started last: its rows, and where each operand has the first of them. */
    size_t block_rows, block_offsets[TFC_MOST_SCORE_STEPS];
    bool repeats_masks;
};

/* The earliest of a step's operands that follow the scores, or -1. Any other is a detour from that one. */
static int previous_on_path(const tfc_score_program *program, int index) {
    const tfc_score_operation *s = &program->steps[index];
    int earliest = -1;
    for (int i = 0; i < s->operand_count; i++)
        if (program->steps[s->operands[i]].follows_scores && (earliest < 0 || s->operands[i] < earliest))
            earliest = s->operands[i];
    return earliest;
}

static bool is_monotonic(const tfc_score_program *program, const tfc_score_operation *s, const char *type) {
    if (s->operand_count < 2)
        return false;
    const bool first_follows = program->steps[s->operands[0]].follows_scores;
    const bool second_follows = program->steps[s->operands[1]].follows_scores;
    if (strcmp(type, "Select") == 0 || strcmp(type, "SelectV2") == 0)
        return !first_follows;
    const tfc_float_op kernel = ((const tfc_elementwise *)tfc_op_find(type)->data)->kernel;
    if (kernel == TFC_F32_DIV)
        return !second_follows;
    return (kernel == TFC_F32_ADD || kernel == TFC_F32_SUB || kernel == TFC_F32_MUL) && first_follows != second_follows;
}

tfc_score_program *tfc_prepare_scores(tfc_infer *c, size_t keys, const int64_t *layout) {
    const tfc_attr_value kinds = tfc_attr_list(c->attrs, "kinds", TF_ATTR_INT);
    const TF_DataType *types = tfc_attr_list(c->attrs, "types", TF_ATTR_TYPE).types;
    const tfc_bytes *names = tfc_attr_list(c->attrs, "ops", TF_ATTR_STRING).strings;
    const int64_t *operands = tfc_attr_list(c->attrs, "operands", TF_ATTR_INT).ints;
    const float *parameters = tfc_attr_list(c->attrs, "parameters", TF_ATTR_FLOAT).floats;
    tfc_score_program *program =
        tfc_region_alloc(c->region, 1, sizeof *program + (size_t)kinds.count * sizeof *program->steps);
    if (!program)
        return NULL;
    *program = (tfc_score_program){.keys = keys, .is_monotonic = true, .step_count = kinds.count};
    for (int i = 0, input = TFC_ATTENTION_OPERANDS; i < kinds.count; i++, operands += TFC_STEP_OPERANDS) {
        tfc_score_operation *s = &program->steps[i];
        *s = (tfc_score_operation){.kind = (tfc_score_step)kinds.ints[i], .dtype = types[i], .follows_scores = i == 0};
        for (; s->operand_count < TFC_STEP_OPERANDS && operands[s->operand_count] >= 0; s->operand_count++) {
            s->operands[s->operand_count] = (int)operands[s->operand_count];
            s->follows_scores |= program->steps[operands[s->operand_count]].follows_scores;
            s->varies_by_query |= program->steps[operands[s->operand_count]].varies_by_query;
        }
        s->function.parameter.number = parameters[i];
        if (s->kind == TFC_SCORES_FUNCTION) {
            s->function = tfc_function_in_type(c->runtime->isa, tfc_op_find(names[i].data)->data, s->operand_count,
                                               types[operands[s->operand_count - 1]], parameters[i]);
            if (s->follows_scores && program->softmax == 0)
                program->is_monotonic &= is_monotonic(program, s, names[i].data);
        } else if (s->kind == TFC_SCORES_OPERAND) {
            s->input = input++;
            s->view = tfc_read_row_view(&layout);
            s->varies_by_query = s->view.strides[0] != 0;
        } else if (s->kind == TFC_SCORES_SOFTMAX) {
            program->softmax = i;
        }
    }
    for (int i = kinds.count - 1; i >= 0; i = previous_on_path(program, i))
        program->steps[i].writes_over_scores = true;
    return program;
}

static bool leave_rounding(tfc_score_operation *s, tfc_loop rounding) {
    return s->is_left_to_product = s->kind == TFC_SCORES_FUNCTION && s->function.loop == rounding;
}

bool tfc_leave_last_rounding(tfc_score_program *program, tfc_loop rounding) {
    return leave_rounding(&program->steps[program->step_count - 1], rounding);
}

bool tfc_leave_first_rounding(tfc_score_program *program, tfc_loop rounding) {
    int first = 1;
    while (!program->steps[first].writes_over_scores)
        first++;
    return leave_rounding(&program->steps[first], rounding);
}

void tfc_set_score_blocks(tfc_score_program *program, size_t rows, size_t stride) {
    program->stride = stride;
    const size_t fitting = tfc_divide_up(CHUNK_ELEMENTS, stride);
    program->chunk_rows = TFC_MIN(rows, fitting > 1 ? tfc_round_up(fitting, TFC_SOFTMAX_ROWS) : 1);
    program->block_chunks = tfc_divide_up(rows, program->chunk_rows);
}

static bool keeps_block(const tfc_score_operation *s) {
    return s->varies_by_query && !s->follows_scores;
}

tfc_score_memory *tfc_new_score_memory(const tfc_call *k, const tfc_score_program *program) {
    tfc_score_memory *memory = tfc_scratch(k, 1, sizeof *memory);
    if (!memory)
        return NULL;
    *memory = (tfc_score_memory){0};
    for (int i = 0; i < program->step_count; i++) {
        const tfc_score_operation *s = &program->steps[i];
        const size_t chunks = keeps_block(s) ? program->block_chunks : 1;
        const size_t rows = s->writes_over_scores ? 0 : program->chunk_rows;
        const size_t bytes = tfc_round_up(rows * program->stride * tfc_dtype_size(s->dtype), TFC_ALIGNMENT);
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

bool tfc_start_score_block(const tfc_score_program *program, tfc_score_memory *memory, size_t first, size_t count) {
    memory->repeats_masks = count == memory->block_rows;
    memory->block_rows = count;
    for (int i = 0; i < program->step_count; i++) {
        if (program->steps[i].kind != TFC_SCORES_OPERAND)
            continue;
        const size_t before = memory->block_offsets[i];
        tfc_locate_rows(&program->steps[i].view, first, 1, &memory->block_offsets[i]);
        memory->repeats_masks &= memory->block_offsets[i] == before;
    }
    return memory->repeats_masks;
}

/* The state of one call of tfc_take_score_steps. */
typedef struct chunk {
    const tfc_call *k;
    const tfc_score_program *program;
    tfc_score_memory *memory;
    size_t number;
    const tfc_score_rows *rows;
} chunk;

static result *result_of(const chunk *c, int step) {
    return &c->memory->results[step][keeps_block(&c->program->steps[step]) ? c->number : 0];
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

static void load_operand(const chunk *c, const tfc_score_operation *s, result *r) {
    const size_t count = c->rows->count, keys = c->program->keys, stride = c->program->stride;
    size_t offsets[TFC_MOST_BLOCK_ROWS];
    tfc_locate_rows(&s->view, c->rows->first, count, offsets);
    if (count <= r->row_count && memcmp(offsets, r->offsets, count * sizeof *offsets) == 0)
        return;
    r->version = ++c->memory->latest_version;
    r->row_count = count;
    bool is_dense = s->view.key_stride == 1 && stride == keys;
    for (size_t i = 0; i < count; i++) {
        r->offsets[i] = offsets[i];
        is_dense &= offsets[i] == offsets[0] + i * keys;
    }
    const size_t size = tfc_dtype_size(s->dtype);
    const char *elements = c->k->in[s->input]->data;
    r->data = is_dense ? elements + offsets[0] * size : r->buffer;
    for (size_t i = 0; i < count && !is_dense; i++) {
        char *row = r->buffer + i * stride * size;
        if (s->view.key_stride == 1) {
            memset(row + keys * size, 0, (stride - keys) * size);
            memcpy(row, elements + offsets[i] * size, keys * size);
        } else {
            repeat_element(c->k->isa, size, stride, elements + offsets[i] * size, row);
        }
    }
}

/* Works out a step of a mask, unless it is up to date. */
static void refresh(const chunk *c, const tfc_score_operation *s, result *r) {
    const void *arguments[TFC_STEP_OPERANDS + 1];
    bool is_stale = c->rows->count > r->row_count;
    for (int i = 0; i < s->operand_count; i++) {
        arguments[i] = result_of(c, s->operands[i])->data;
        is_stale |= result_of(c, s->operands[i])->version > r->version;
    }
    if (!is_stale)
        return;
    r->version = ++c->memory->latest_version;
    r->row_count = c->rows->count;
    r->data = r->buffer;
    const size_t elements = c->rows->count * c->program->stride;
    arguments[s->operand_count] = &s->function.parameter;
    if (s->kind == TFC_SCORES_CAST)
        tfc_convert(elements, c->program->steps[s->operands[0]].dtype, arguments[0], s->dtype, r->buffer);
    else
        s->function.loop(elements, arguments, r->buffer);
}

/* Where the span starts in the first row of a step's result, and the bytes from one row to the next. */
typedef struct strided_rows {
    const char *data;
    size_t stride;
} strided_rows;

static char *scores_of(const chunk *c, int step) {
    return c->program->steps[step].writes_over_scores ? (char *)c->rows->scores : result_of(c, step)->buffer;
}

static strided_rows rows_of(const chunk *c, int step) {
    const tfc_key_span span = c->rows->span;
    const size_t size = tfc_dtype_size(c->program->steps[step].dtype);
    if (c->program->steps[step].follows_scores)
        return (strided_rows){scores_of(c, step), (span.end - span.begin) * size};
    return (strided_rows){result_of(c, step)->data + span.begin * size, c->program->stride * size};
}

static void apply_function(const chunk *c, int step) {
    const tfc_score_operation *s = &c->program->steps[step];
    const size_t length = c->rows->span.end - c->rows->span.begin, result_stride = rows_of(c, step).stride;
    const size_t rows_at_once = length == c->program->stride ? c->rows->count : 1;
    strided_rows operands[TFC_STEP_OPERANDS] = {{0}};
    for (int i = 0; i < s->operand_count; i++)
        operands[i] = rows_of(c, s->operands[i]);
    const void *arguments[TFC_STEP_OPERANDS + 1];
    arguments[s->operand_count] = &s->function.parameter;
    char *out = scores_of(c, step);
    for (size_t row = 0; row < c->rows->count; row += rows_at_once) {
        for (int i = 0; i < s->operand_count; i++)
            arguments[i] = operands[i].data + row * operands[i].stride;
        s->function.loop(rows_at_once * length, arguments, out + row * result_stride);
    }
}

static void apply_softmax(const chunk *c, float scale) {
    const tfc_score_rows *rows = c->rows;
    const size_t length = rows->span.end - rows->span.begin;
    for (size_t key = c->program->keys; key < rows->span.end; key++)
        for (size_t i = 0; i < rows->count; i++)
            rows->scores[i * length + key - rows->span.begin] = -INFINITY;
    const tfc_normalization_kernels *kernels = c->k->isa->normalization;
    if (TFC_TYPE_KERNELS && c->program->ends_in_bfloats)
        kernels->softmax_to_bfloats(rows->count, length, scale, rows->scores);
    else
        kernels->softmax(rows->count, length, scale, rows->scores, rows->scores);
}

void tfc_take_score_steps(const tfc_call *k, const tfc_score_program *program, tfc_score_memory *memory, size_t number,
                          const tfc_score_rows *rows, int begin, int end) {
    const chunk c = {k, program, memory, number, rows};
    for (int i = begin; i < end; i++) {
        const tfc_score_operation *s = &program->steps[i];
        if ((memory->repeats_masks && !s->follows_scores) || s->is_left_to_product)
            continue;
        if (s->kind == TFC_SCORES_OPERAND)
            load_operand(&c, s, result_of(&c, i));
        else if (s->kind == TFC_SCORES_SOFTMAX)
            apply_softmax(&c, s->function.parameter.number);
        else if (s->follows_scores)
            apply_function(&c, i);
        else
            refresh(&c, s, result_of(&c, i));
    }
}

void tfc_weigh_scores(const tfc_call *k, const tfc_score_program *program, tfc_score_memory *memory,
                      const tfc_score_rows *block) {
    const size_t length = block->span.end - block->span.begin;
    for (size_t row = 0, number = 0; row < block->count; row += program->chunk_rows, number++) {
        const tfc_score_rows rows = {block->first + row, TFC_MIN(program->chunk_rows, block->count - row), block->span,
                                     block->scores + row * length};
        tfc_take_score_steps(k, program, memory, number, &rows, 1, program->step_count);
    }
}
