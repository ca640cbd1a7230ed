/* Filling a fixed table from a vocabulary file. */
#include <inttypes.h>

#include "compute/element_text.h"
#include "compute/strings.h"
#include "format/file.h"
#include "ops/table/table.h"

/* What key_index and value_index may be, other than the number of a column. */
enum { WHOLE_LINE = -2, LINE_NUMBER = -1 };

/* The file without a byte order mark, carriage returns or final line feeds. */
static TF_Code read_lines(const tfc_call *k, const char *path, tfc_bytes *lines) {
    tfc_bytes file;
    TFC_TRY(tfc_read_file(k->runtime->files, path, k->scratch, &file, k->status));
    if (tfc_starts_with(file, "\xff\xfe") || tfc_starts_with(file, "\xfe\xff"))
        return tfc_invalid(k, "the text is UTF-16; save it as UTF-8");
    char *text = tfc_scratch(k, file.size, 1);
    if (!text)
        return TF_RESOURCE_EXHAUSTED;
    size_t size = 0;
    for (size_t i = tfc_starts_with(file, "\xef\xbb\xbf") ? 3 : 0; i < file.size; i++)
        if (file.data[i] != '\r')
            text[size++] = file.data[i];
    if (size > 0 && !memchr(text, '\n', size) && memchr(file.data, '\r', file.size - 1))
        return tfc_invalid(k, "the lines end in carriage returns alone; save them with line feeds");
    while (size > 0 && text[size - 1] == '\n')
        size--;
    *lines = (tfc_bytes){text, size};
    return TF_OK;
}

static TF_Code count_entries(const tfc_call *k, tfc_bytes lines, int64_t *count) {
    int64_t present = 0, wanted = tfc_attr_int(k->attrs, "vocab_size");
    for (; lines.size > 0; present++)
        tfc_take_until(&lines, '\n');
    if (present < wanted)
        return tfc_invalid(k, "vocab_size is %" PRId64 ", but there are only %" PRId64 " lines", wanted, present);
    *count = wanted < 0 ? present : wanted;
    return *count > 0 ? TF_OK : tfc_fail(k->status, TF_OUT_OF_RANGE, "there are no entries to read");
}

typedef struct column {
    int64_t index, offset;
    char delimiter;
    tfc_tensor *elements;
} column;

static TF_Code parse_field(const tfc_call *k, const column *source, tfc_bytes line, size_t number) {
    if (line.size == 0)
        return tfc_invalid(k, "it is empty");
    tfc_tensor *elements = source->elements;
    if (source->index == LINE_NUMBER) {
        tfc_tensor_set_int(elements, number, (int64_t)(number + (uint64_t)source->offset));
        return TF_OK;
    }
    tfc_bytes skipped;
    for (int64_t i = 0; i < source->index; i++)
        if (!tfc_cut(&line, (tfc_bytes){&source->delimiter, 1}, &skipped))
            return tfc_invalid(k, "it has %" PRId64 " of the %" PRIu64 " columns needed; the delimiter is byte 0x%02x",
                               i + 1, (uint64_t)source->index + 1, (unsigned char)source->delimiter);
    const tfc_bytes field = source->index == WHOLE_LINE ? line : tfc_take_until(&line, source->delimiter);
    TFC_TRY(tfc_parse_element(field, elements, number, k->status));
    if (elements->dtype == TF_INT32) /* The only parsed type to which TensorFlow adds the offset. */
        ((uint32_t *)elements->data)[number] += (uint32_t)source->offset;
    return TF_OK;
}

static TF_Code read_column(const tfc_call *k, const char *attr, TF_DataType dtype, tfc_bytes lines, int64_t count,
                           tfc_tensor **elements) {
    TFC_TRY(tfc_scratch_tensor(k, dtype, TFC_SHAPE(count), elements));
    column source = {tfc_attr_int(k->attrs, attr), tfc_attr_int(k->attrs, "offset"),
                     tfc_attr_string(k->attrs, "delimiter").data[0], *elements};
    if ((source.index == LINE_NUMBER && dtype != TF_INT64) ||
        (source.index == WHOLE_LINE && !tfc_dtype_is(dtype, TFC_INTEGERS | TFC_STRINGS)))
        return tfc_invalid(k, "%s %" PRId64 " cannot give %s", attr, source.index, tfc_dtype_name(dtype));
    for (size_t number = 0; number < (size_t)count; number++) {
        if (parse_field(k, &source, tfc_take_until(&lines, '\n'), number) != TF_OK)
            return tfc_add_context(k->status, "line %zu", number + 1);
    }
    return TF_OK;
}

static TF_Code fill_from_file(const tfc_call *k, tfc_table *table, const char *path) {
    tfc_bytes lines;
    int64_t count;
    tfc_tensor *keys, *values;
    TFC_TRY(read_lines(k, path, &lines));
    TFC_TRY(count_entries(k, lines, &count));
    TFC_TRY(read_column(k, "key_index", table->entries.keys.dtype, lines, count, &keys));
    TFC_TRY(read_column(k, "value_index", table->entries.values.dtype, lines, count, &values));
    return tfc_fill_table(k, table, keys, values);
}

static TF_Code from_file_shape(tfc_infer *c) {
    return tfc_require_rank(c, 1, 0);
}

static TF_Code from_file_run(const tfc_call *k) {
    tfc_table *table;
    const char *path;
    if (tfc_attr_string(k->attrs, "delimiter").size != 1)
        return tfc_invalid(k, "the delimiter must be one byte");
    TFC_TRY(tfc_input_fixed_table(k, TFC_NO_DTYPE, TFC_NO_DTYPE, &table));
    TFC_TRY(tfc_path_from_bytes(k->scratch, tfc_string_bytes(k->in[1]->data), &path, k->status));
    if (path[0] == '\0')
        return tfc_invalid(k, "the file name is empty");
    if (atomic_load(&table->is_filled) || fill_from_file(k, table, path) == TF_OK)
        return TF_OK;
    return tfc_add_context(k->status, "vocabulary file %s", path);
}

const tfc_op tfc_op_InitializeTableFromTextFile = {.shape = from_file_shape, .run = from_file_run};
const tfc_op tfc_op_InitializeTableFromTextFileV2 = {.shape = from_file_shape, .run = from_file_run};
