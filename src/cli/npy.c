/* A file is a magic string, a version, the length of a header, the header as a Python dict, and the elements. */
#include "npy.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "command.h"
#include "print.h"
#include "tensors.h"

static const char magic[] = "\x93NUMPY";
enum { MAGIC_SIZE = sizeof magic - 1, PREFIX_SIZE = MAGIC_SIZE + 2, HEADER_ALIGNMENT = 64, CHARACTER_SIZE = 4 };

typedef struct header {
    char kind;
    size_t size, item_size;
    bool is_big_endian, is_fortran;
    int rank;
    int64_t dims[MAX_RANK];
} header;

/* What follows a key of the dict, or NULL. */
static const char *value_of(const char *dict, const char *key) {
    const char *found = strstr(dict, key);
    if (!found)
        return NULL;
    found += strlen(key);
    return found + strspn(found, "'\": ");
}

/* This and the functions below return why the file is refused, or NULL. */
static const char *parse_type(header *h, const char *descr) {
    if (*descr == '[')
        return "the array has named fields. Save each field by itself";
    h->is_big_endian = *descr == '>';
    descr += *descr && strchr("<>|=", *descr);
    h->kind = *descr;
    if (h->kind == 'O')
        return "the array holds Python objects. Convert it first, as with astype(str) or astype('float32')";
    h->item_size = h->kind ? strtoul(descr + 1, NULL, 10) : 0;
    bool is_text = h->kind == 'S' || h->kind == 'U';
    if (is_text ? h->item_size > INT_MAX / CHARACTER_SIZE : !h->kind || !dtype_of_kind(h->kind, h->item_size))
        return "TensorFlow has no type for its elements";
    if (h->kind == 'U')
        h->item_size *= CHARACTER_SIZE;
    return NULL;
}

static const char *parse_shape(header *h, const char *text) {
    if (*text++ != '(')
        return "the header is malformed";
    while (*(text += strspn(text, ", L")) != ')') { /* Python 2 wrote "3L". */
        char *end;
        long long size = strtoll(text, &end, 10);
        if (end == text || size < 0 || h->rank == MAX_RANK)
            return "the shape is malformed";
        h->dims[h->rank++] = size;
        text = end;
    }
    return NULL;
}

static const char *parse_dict(header *h, const char *dict) {
    const char *descr = value_of(dict, "descr"), *shape = value_of(dict, "shape");
    const char *order = value_of(dict, "fortran_order");
    if (!descr || !shape || !order)
        return "the header is malformed";
    h->is_fortran = *order == 'T';
    const char *refusal = parse_type(h, descr);
    return refusal ? refusal : parse_shape(h, shape);
}

static const char *parse_header(header *h, const char *file, size_t size) {
    if (size >= 2 && memcmp(file, "PK", 2) == 0)
        return "this is an .npz archive. Unzip it, and give each .npy file";
    if (size < PREFIX_SIZE + sizeof(uint32_t) || memcmp(file, magic, MAGIC_SIZE) != 0)
        return "this is not an .npy file";
    int version = (unsigned char)file[MAGIC_SIZE];
    if (version < 1 || version > 3)
        return "only versions 1 to 3 of the format can be read";
    size_t start = PREFIX_SIZE + (version == 1 ? sizeof(uint16_t) : sizeof(uint32_t));
    uint32_t length = 0;
    memcpy(&length, file + PREFIX_SIZE, start - PREFIX_SIZE);
    if (length > size - start || length > INT_MAX)
        return "the header is cut short";
    char *dict = format_text("%.*s", (int)length, file + start);
    const char *refusal = parse_dict(h, dict);
    free(dict);
    h->size = start + length;
    return refusal;
}

static void swap_bytes(char *data, size_t size, size_t width) {
    for (char *word = data; word < data + size; word += width) {
        for (size_t i = 0; i < width / 2; i++) {
            char first = word[i];
            word[i] = word[width - 1 - i];
            word[width - 1 - i] = first;
        }
    }
}

/* An element is padded with NULs, and text is UTF-32. */
static bool read_string(const header *h, const char *item, TF_Tensor *tensor, size_t index) {
    char *text = allocate(h->item_size, 1);
    size_t size = h->kind == 'S' ? h->item_size : 0;
    memcpy(text, item, size);
    for (size_t at = 0; h->kind == 'U' && at < h->item_size; at += CHARACTER_SIZE) {
        uint32_t character;
        memcpy(&character, item + at, sizeof character);
        size_t written = encode_character(character, text + size);
        if (written == 0) {
            free(text);
            return false;
        }
        size += written;
    }
    while (size > 0 && text[size - 1] == '\0')
        size--;
    set_string(tensor, index, text, size);
    free(text);
    return true;
}

static const char *read_elements(const header *h, char *data, size_t available, TF_Tensor **out) {
    int64_t dims[MAX_RANK];
    size_t size = h->item_size;
    int64_t extent = (int64_t)(h->item_size + sizeof(TF_TString)); /* Bounds the file's bytes, and the tensor's. */
    for (int i = 0; i < h->rank; i++) {
        dims[i] = h->dims[h->is_fortran ? h->rank - 1 - i : i];
        if (dims[i] > 0 && __builtin_mul_overflow(extent, dims[i], &extent))
            return "the shape is too large";
        size *= (size_t)dims[i];
    }
    if (size > available || h->item_size == 0)
        return "the file is shorter than its header says";
    if (h->is_big_endian && h->kind != 'S')
        swap_bytes(data, size, h->kind == 'U' ? CHARACTER_SIZE : h->kind == 'c' ? h->item_size / 2 : h->item_size);
    bool is_text = h->kind == 'S' || h->kind == 'U';
    TF_Tensor *tensor = new_tensor(is_text ? TF_STRING : dtype_of_kind(h->kind, h->item_size), h->rank, dims);
    for (size_t i = 0; h->kind == 'b' && i < size; i++)
        data[i] = (char)(data[i] != 0);
    if (!is_text)
        memcpy(TF_TensorData(tensor), data, size);
    for (size_t i = 0; is_text && i < size / h->item_size; i++) {
        if (!read_string(h, data + i * h->item_size, tensor, i)) {
            TF_DeleteTensor(tensor);
            return "a string is not Unicode text";
        }
    }
    if (h->is_fortran)
        replace_tensor(&tensor, reverse_axes(tensor));
    *out = tensor;
    return NULL;
}

const char *decode_npy(char *file, size_t size, TF_Tensor **tensor) {
    header h = {0};
    const char *refusal = parse_header(&h, file, size);
    return refusal ? refusal : read_elements(&h, file + h.size, size - h.size, tensor);
}

TF_Tensor *read_npy(const char *path) {
    size_t size;
    char *file = read_whole_file(path, &size);
    TF_Tensor *tensor = NULL;
    const char *refusal = decode_npy(file, size, &tensor);
    if (refusal)
        fail(EXIT_FAILURE, "%s: %s", path, refusal);
    free(file);
    return tensor;
}

/* Chooses the kind, and the length of the longest element in bytes or characters. */
static size_t measure_strings(const TF_Tensor *tensor, char *kind) {
    size_t most_bytes = 1;
    size_t most_characters = 1;
    bool is_text = true;
    for (size_t i = 0; i < (size_t)TF_TensorElementCount(tensor); i++) {
        size_t size;
        const char *text = tfc_get_string(tensor, (int64_t)i, &size);
        size_t characters = 0;
        for (size_t at = 0, used; at < size; at += used, characters++)
            is_text = decode_character(text + at, size - at, &used) >= 0 && is_text;
        if (size > 0 && text[size - 1] == '\0')
            note("string %zu ends with NUL bytes, which NumPy drops. --json keeps them", i);
        most_bytes = size > most_bytes ? size : most_bytes;
        most_characters = characters > most_characters ? characters : most_characters;
    }
    *kind = is_text ? 'U' : 'S';
    return is_text ? most_characters : most_bytes;
}

static void write_strings(FILE *file, const TF_Tensor *tensor, char kind, size_t length) {
    for (size_t i = 0; i < (size_t)TF_TensorElementCount(tensor); i++) {
        size_t size;
        const char *text = tfc_get_string(tensor, (int64_t)i, &size);
        for (size_t written = 0, at = 0, used = 1; written < length; written++, at += used) {
            int32_t unit = 0;
            if (at < size)
                unit = kind == 'U' ? decode_character(text + at, size - at, &used) : (unsigned char)text[at];
            fwrite(&unit, kind == 'U' ? CHARACTER_SIZE : 1, 1, file);
        }
    }
}

static void write_header(FILE *file, const TF_Tensor *tensor, char kind, size_t length) {
    char dict[MAX_RANK * sizeof "9223372036854775807, " + 2 * (size_t)HEADER_ALIGNMENT];
    int size = snprintf(dict, sizeof dict, "{'descr': '%c%c%zu', 'fortran_order': False, 'shape': (",
                        kind == 'S' || (kind != 'U' && length == 1) ? '|' : '<', kind, length);
    for (int i = 0; i < TF_NumDims(tensor); i++)
        size += snprintf(dict + size, sizeof dict - (size_t)size, "%s%" PRId64, comma((size_t)i), TF_Dim(tensor, i));
    size += snprintf(dict + size, sizeof dict - (size_t)size, "%s), }", TF_NumDims(tensor) == 1 ? "," : "");
    int before = PREFIX_SIZE + (int)sizeof(uint16_t);
    int padded = (before + size + HEADER_ALIGNMENT) / HEADER_ALIGNMENT * HEADER_ALIGNMENT - before;
    fprintf(file, "%s%c%c%c%c%-*s\n", magic, 1, 0, padded & 0xff, padded >> 8, padded - 1, dict);
}

static void write_contents(FILE *file, const TF_Tensor *tensor) {
    char kind = dtype_kind(TF_TensorType(tensor));
    size_t length = kind == 'S' ? measure_strings(tensor, &kind) : TF_DataTypeSize(TF_TensorType(tensor));
    write_header(file, tensor, kind, length);
    if (TF_TensorType(tensor) == TF_STRING)
        write_strings(file, tensor, kind, length);
    else
        fwrite(TF_TensorData(tensor), length, (size_t)TF_TensorElementCount(tensor), file);
}

void write_npy(const char *path, TF_Tensor *tensor) {
    if (!dtype_kind(TF_TensorType(tensor)))
        fail(EXIT_FAILURE, "%s: NumPy has no type for a %s tensor", path, dtype_name(TF_TensorType(tensor)));
    TF_Tensor *widened = TF_TensorType(tensor) == TF_BFLOAT16 ? cast_tensor(tensor, TF_FLOAT) : NULL;
    if (widened)
        note("%s: converted bfloat16, which NumPy lacks, to float32", path);
    FILE *file = fopen(path, "wb");
    if (file)
        write_contents(file, widened ? widened : tensor);
    if (!file || ferror(file) || fclose(file) != 0)
        fail(EXIT_FAILURE, "%s: %s", path, strerror(errno));
    TF_DeleteTensor(widened);
}
