/* The sections of the file, and the operations in them. */
#include <inttypes.h>

#include "base/vector.h"
#include "format/stablehlo/bytecode.h"

/* The versions of the bytecode that changed what is read here. */
enum {
    WITH_DIALECT_VERSIONS = 1,
    WITH_NESTED_SECTIONS = 2,
    WITH_USE_LISTS = 3,
    WITH_OPTIONAL_LOCATIONS = 4,
    WITH_PROPERTIES = 5,
    NEWEST_VERSION = 6,
};

enum { STRINGS, DIALECTS, ATTRIBUTES, ATTRIBUTE_SIZES, OPERATIONS, PROPERTIES = 8, SECTION_COUNT };
enum { SECTION_IS_ALIGNED = 0x80 };

enum {
    HAS_ATTRIBUTES = 0x01,
    HAS_RESULTS = 0x02,
    HAS_OPERANDS = 0x04,
    HAS_SUCCESSORS = 0x08,
    HAS_REGIONS = 0x10,
    HAS_USE_LISTS = 0x20,
    HAS_PROPERTIES = 0x40,
};

enum { UNDEFINED = -1, FUNCTION_DEPTH = 1, LEAST_OPERATION_BYTES = 3 };

typedef struct operation_name {
    const char *name, *property_names;
} operation_name;

typedef struct reader {
    tfc_mlir_reader r;
    const char *file;
    TFC_VECTOR(operation_name) names;
    size_t property_count;
    tfc_bytes *properties;

    /* The file numbers the values that are in scope, and each region reserves its numbers when it starts. */
    TFC_VECTOR(int) values; /* Our number for each, or UNDEFINED. */
    size_t first_visible, next_value;
    size_t reserved; /* By all regions so far. Each value takes a byte of the file. */
    size_t file_size;
    int value_count; /* In the present function. */
    int depth;
} reader;

static tfc_bytes read_section(reader *m, tfc_bytes *in, unsigned *id) {
    const unsigned header = tfc_mlir_byte(&m->r, in);
    const uint64_t size = tfc_mlir_varint(&m->r, in);
    if (header & SECTION_IS_ALIGNED) {
        const uint64_t alignment = tfc_mlir_varint(&m->r, in);
        tfc_mlir_take(&m->r, in, -(uint64_t)(in->data - m->file) & (alignment - 1));
    }
    *id = header & ~(unsigned)SECTION_IS_ALIGNED;
    return tfc_mlir_take(&m->r, in, size);
}

/* The sizes come first, from the last string to the first, and count a NUL. */
static void read_strings(tfc_mlir_reader *r, tfc_bytes in) {
    const int count = tfc_mlir_count(r, &in);
    if (!(r->strings = tfc_mlir_alloc(r, (size_t)count, sizeof *r->strings)))
        return;
    for (int i = count; i-- > 0;)
        r->strings[i].size = (size_t)tfc_mlir_count(r, &in);
    for (int i = 0; i < count; i++) {
        r->strings[i] = tfc_mlir_take(r, &in, r->strings[i].size);
        r->strings[i].size -= r->strings[i].size > 0;
    }
    r->string_count = (size_t)count;
}

static void add_name(reader *m, tfc_bytes dialect, tfc_bytes name) {
    operation_name added = {0};
    if (tfc_bytes_equal(dialect, tfc_bytes_of("vhlo"))) {
        added.property_names = tfc_vhlo_property_names(name);
        while (name.size > 0 && name.data[--name.size] != '_') {
        }
        added.name = tfc_region_printf(m->r.region, "%.*s", TFC_BYTES_ARGS(name));
    } else {
        added.name = tfc_region_printf(m->r.region, "%.*s.%.*s", TFC_BYTES_ARGS(dialect), TFC_BYTES_ARGS(name));
    }
    if (!added.name || !tfc_vector_push(&m->names, added))
        tfc_status_set_out_of_memory(m->r.status);
}

static void read_dialects(reader *m, tfc_bytes in) {
    tfc_mlir_reader *r = &m->r;
    const int count = tfc_mlir_count(r, &in);
    if (!(r->dialects = tfc_mlir_alloc(r, (size_t)count, sizeof *r->dialects)))
        return;
    r->dialect_count = (size_t)count;
    for (int i = 0; i < count; i++) {
        const bool has_flag = r->version >= WITH_DIALECT_VERSIONS;
        const uint64_t name = tfc_mlir_varint(r, &in);
        r->dialects[i] = tfc_mlir_string_at(r, name >> has_flag);
        if (has_flag && (name & 1))
            read_section(m, &in, &(unsigned){0});
    }
    if (r->version >= WITH_OPTIONAL_LOCATIONS)
        tfc_mlir_varint(r, &in); /* The number of names. */
    while (in.size > 0) {
        const tfc_bytes dialect = tfc_mlir_dialect(r, &in);
        for (int left = tfc_mlir_count(r, &in); left > 0 && tfc_mlir_is_ok(r); left--)
            add_name(m, dialect, tfc_mlir_string_at(r, tfc_mlir_varint(r, &in) >> (r->version >= WITH_PROPERTIES)));
    }
}

static void read_property_table(reader *m, tfc_bytes in) {
    const int count = in.size > 0 ? tfc_mlir_count(&m->r, &in) : 0;
    if (!(m->properties = tfc_mlir_alloc(&m->r, (size_t)count, sizeof *m->properties)))
        return;
    m->property_count = (size_t)count;
    for (int i = 0; i < count; i++) {
        const uint64_t size = tfc_mlir_varint(&m->r, &in);
        m->properties[i] = tfc_mlir_take(&m->r, &in, size);
    }
}

static void read_properties(reader *m, uint64_t index, tfc_hlo_operation *op) {
    if (index >= m->property_count)
        tfc_mlir_refuse(&m->r, "an index is outside its table");
    if (!op->property_names || !tfc_mlir_is_ok(&m->r))
        return;
    size_t count = 0;
    for (const char *c = op->property_names; *c != '\n'; c++)
        count += *c == ' ';
    tfc_bytes in = m->properties[index];
    op->properties = tfc_mlir_alloc(&m->r, count, sizeof(void *));
    for (size_t i = 0; op->properties && i < count; i++)
        op->properties[i] = tfc_mlir_attr(&m->r, &in);
}

/* Gives the next values of the present region their numbers, and returns the first. */
static int define_values(reader *m, int count) {
    const int first = m->value_count;
    if ((size_t)count > m->values.count - m->next_value)
        tfc_mlir_refuse(&m->r, "a region has more values than it declares");
    for (int i = 0; i < count && tfc_mlir_is_ok(&m->r); i++)
        m->values.items[m->next_value++] = m->value_count++;
    return first;
}

static void read_operands(reader *m, tfc_bytes *in, tfc_hlo_operation *op) {
    op->operand_count = tfc_mlir_count(&m->r, in);
    int *operands = tfc_mlir_alloc(&m->r, (size_t)op->operand_count, sizeof *operands);
    for (int i = 0; operands && i < op->operand_count; i++) {
        const uint64_t number = tfc_mlir_varint(&m->r, in);
        operands[i] =
            number < m->values.count - m->first_visible ? m->values.items[m->first_visible + number] : UNDEFINED;
        if (operands[i] == UNDEFINED)
            tfc_mlir_refuse(&m->r, "a value is used before it is defined");
    }
    op->operands = operands;
}

/* The order of a value's uses means nothing here. */
static void skip_use_lists(tfc_mlir_reader *r, tfc_bytes *in, int value_count) {
    for (int lists = value_count > 1 ? tfc_mlir_count(r, in) : 1; lists > 0; lists--) {
        if (value_count > 1)
            tfc_mlir_varint(r, in);
        for (uint64_t left = tfc_mlir_varint(r, in) >> 1; left > 0 && tfc_mlir_is_ok(r); left--)
            tfc_mlir_varint(r, in);
    }
}

static void read_region(reader *m, tfc_bytes *in, tfc_hlo_block *block);

static void read_regions(reader *m, tfc_bytes *in, tfc_hlo_operation *op) {
    const uint64_t count_and_is_isolated = tfc_mlir_varint(&m->r, in), count = count_and_is_isolated >> 1;
    const bool is_isolated = count_and_is_isolated & 1, is_function = m->depth == FUNCTION_DEPTH;
    tfc_bytes section;
    if (is_isolated && m->r.version >= WITH_NESTED_SECTIONS) {
        section = read_section(m, in, &(unsigned){0});
        in = &section;
    }
    if (count > in->size)
        tfc_mlir_refuse(&m->r, "a list is longer than its section");
    if (m->depth == TFC_HLO_MAX_NESTING && tfc_mlir_is_ok(&m->r))
        tfc_status_set(m->r.status, TF_RESOURCE_EXHAUSTED, "regions nest deeper than the limit of %d", m->depth);
    tfc_hlo_block *regions = tfc_mlir_alloc(&m->r, (size_t)count, sizeof *regions);
    if (!regions)
        return;
    const size_t outer_first = m->first_visible;
    if (is_isolated || is_function)
        m->first_visible = m->values.count;
    if (is_function)
        m->value_count = 0;
    m->depth++;
    for (size_t i = 0; i < count; i++)
        read_region(m, in, &regions[i]);
    m->depth--;
    m->first_visible = outer_first;
    op->region_count = (int)count;
    op->regions = regions;
    op->value_count = m->value_count;
}

static void read_operation(reader *m, tfc_bytes *in, tfc_hlo_operation *op) {
    tfc_mlir_reader *r = &m->r;
    const uint64_t name = tfc_mlir_varint(r, in);
    const unsigned parts = tfc_mlir_byte(r, in);
    if (name >= m->names.count || (parts & HAS_SUCCESSORS))
        tfc_mlir_refuse(r, "an operation has no name, or jumps to a block");
    if (!tfc_mlir_is_ok(r))
        return;
    op->name = m->names.items[name].name;
    op->property_names = m->names.items[name].property_names;
    tfc_mlir_attr(r, in); /* The location. */
    if (parts & HAS_ATTRIBUTES)
        op->dictionary = tfc_mlir_attr(r, in);
    if (parts & HAS_PROPERTIES)
        read_properties(m, tfc_mlir_varint(r, in), op);
    if (parts & HAS_RESULTS) {
        op->result_count = tfc_mlir_count(r, in);
        op->result_types = tfc_mlir_alloc(r, (size_t)op->result_count, sizeof(void *));
        for (int i = 0; op->result_types && i < op->result_count; i++)
            op->result_types[i] = tfc_mlir_type(r, in);
    }
    if (parts & HAS_OPERANDS)
        read_operands(m, in, op);
    if (parts & HAS_USE_LISTS)
        skip_use_lists(r, in, op->result_count);
    if (parts & HAS_REGIONS)
        read_regions(m, in, op);
    op->first_result = define_values(m, op->result_count);
}

static void read_arguments(reader *m, tfc_bytes *in, tfc_hlo_block *block) {
    tfc_mlir_reader *r = &m->r;
    const bool has_flag = r->version >= WITH_OPTIONAL_LOCATIONS;
    block->argument_count = tfc_mlir_count(r, in);
    block->argument_types = tfc_mlir_alloc(r, (size_t)block->argument_count, sizeof(void *));
    for (int i = 0; block->argument_types && i < block->argument_count; i++) {
        const uint64_t type = tfc_mlir_varint(r, in);
        block->argument_types[i] = tfc_mlir_type_at(r, type >> has_flag);
        if (!has_flag || (type & 1))
            tfc_mlir_attr(r, in); /* The location. */
    }
    block->first_argument = define_values(m, block->argument_count);
    if (r->version >= WITH_USE_LISTS && tfc_mlir_byte(r, in))
        skip_use_lists(r, in, block->argument_count);
}

static void read_block(reader *m, tfc_bytes *in, tfc_hlo_block *block) {
    const uint64_t count_and_has_arguments = tfc_mlir_varint(&m->r, in), count = count_and_has_arguments >> 1;
    if (count > in->size / LEAST_OPERATION_BYTES)
        tfc_mlir_refuse(&m->r, "a list is longer than its section");
    if (count_and_has_arguments & 1)
        read_arguments(m, in, block);
    tfc_hlo_operation *operations = tfc_mlir_alloc(&m->r, (size_t)count, sizeof *operations);
    if (!operations)
        return;
    for (size_t i = 0; i < count && tfc_mlir_is_ok(&m->r); i++)
        read_operation(m, in, &operations[i]);
    block->operation_count = (int)count;
    block->operations = operations;
}

static void read_region(reader *m, tfc_bytes *in, tfc_hlo_block *block) {
    const uint64_t block_count = tfc_mlir_varint(&m->r, in);
    if (block_count == 0)
        return;
    const size_t first = m->values.count, outer_next = m->next_value, count = (size_t)tfc_mlir_count(&m->r, in);
    m->reserved += count;
    if (block_count > 1 || m->reserved > m->file_size)
        tfc_mlir_refuse(&m->r, "a region has several blocks, or too many values");
    if (!tfc_mlir_is_ok(&m->r))
        return;
    if (!tfc_vector_reserve(&m->values, first + count)) {
        tfc_status_set_out_of_memory(m->r.status);
        return;
    }
    while (m->values.count < first + count)
        m->values.items[m->values.count++] = UNDEFINED;
    m->next_value = first;
    read_block(m, in, block);
    m->values.count = first;
    m->next_value = outer_next;
}

static TF_Code read_header(reader *m, tfc_bytes *in) {
    const tfc_bytes magic = tfc_bytes_of("ML\xefR");
    if (in->size < magic.size || memcmp(in->data, magic.data, magic.size) != 0)
        return tfc_fail(m->r.status, TF_INVALID_ARGUMENT, "the module is not MLIR bytecode");
    tfc_mlir_take(&m->r, in, magic.size);
    m->r.version = tfc_mlir_varint(&m->r, in);
    if (m->r.version > NEWEST_VERSION)
        return tfc_fail(m->r.status, TF_UNIMPLEMENTED, "MLIR bytecode of version %" PRIu64 " is not supported",
                        m->r.version);
    tfc_mlir_take(&m->r, in, strnlen(in->data, in->size) + 1); /* The producer's name. */
    return m->r.status->code;
}

static void free_module(void *module) {
    tfc_map_free(&((tfc_hlo_module *)module)->functions);
}

static TF_Code list_functions(reader *m, const tfc_hlo_block *top, const tfc_hlo_module **out) {
    if (top->operation_count != 1 || top->operations->region_count != 1)
        return tfc_fail(m->r.status, TF_INVALID_ARGUMENT, "the bytecode does not hold one module");
    tfc_hlo_module *module = tfc_region_new(m->r.region, tfc_hlo_module, 1);
    if (!module || !tfc_region_defer(m->r.region, free_module, module))
        return tfc_out_of_memory(m->r.status);
    const tfc_hlo_block *body = top->operations->regions;
    for (int place = 0; place < body->operation_count; place++) {
        const tfc_hlo_operation *op = &body->operations[place];
        const tfc_hlo_attr *name = tfc_hlo_attribute(op, "sym_name");
        if (strcmp(op->name, "func") == 0 && op->region_count == 1 && name && name->kind == TFC_HLO_STRING &&
            !tfc_map_put(&module->functions, name->bytes, (void *)op))
            return tfc_out_of_memory(m->r.status);
    }
    *out = module;
    return TF_OK;
}

static TF_Code read_module(reader *m, tfc_bytes in, const tfc_hlo_module **out) {
    TFC_TRY(read_header(m, &in));
    tfc_bytes sections[SECTION_COUNT] = {0};
    while (in.size > 0) {
        unsigned id;
        const tfc_bytes section = read_section(m, &in, &id);
        if (id < SECTION_COUNT)
            sections[id] = section;
    }
    read_strings(&m->r, sections[STRINGS]);
    read_dialects(m, sections[DIALECTS]);
    tfc_mlir_read_attributes(&m->r, sections[ATTRIBUTE_SIZES], sections[ATTRIBUTES]);
    read_property_table(m, sections[PROPERTIES]);
    tfc_hlo_block top = {0};
    read_block(m, &sections[OPERATIONS], &top);
    TFC_TRY(m->r.status->code);
    return list_functions(m, &top, out);
}

TF_Code tfc_hlo_read(tfc_bytes bytes, tfc_region *region, const tfc_hlo_module **out, TF_Status *status) {
    TF_Status own = {0};
    reader m = {{region, &own}, .file = bytes.data, .file_size = bytes.size};
    const TF_Code code = read_module(&m, bytes, out);
    if (code != TF_OK)
        tfc_status_set(status, code, "%s", tfc_status_message(&own));
    tfc_status_clear(&own);
    tfc_vector_free(&m.names);
    tfc_vector_free(&m.values);
    return code;
}
