/* Makes tensors from the tests' notation, and writes them in it. */
#include "support/tensors.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "support/must.h"

size_t tensor_count(const TF_Tensor *tensor) {
    return (size_t)TF_TensorElementCount(tensor);
}

test_shape tensor_shape(const TF_Tensor *tensor) {
    test_shape shape = {TF_NumDims(tensor)};
    if (shape.rank > TEST_MAX_RANK)
        die("a tensor of rank %d is more than the tests can hold", shape.rank);
    for (int i = 0; i < shape.rank; i++)
        shape.dims[i] = TF_Dim(tensor, i);
    return shape;
}

static void free_strings(void *data, size_t size, void *unused) {
    (void)unused;
    for (size_t i = 0; i < size / sizeof(TF_TString); i++)
        TF_StringDealloc((TF_TString *)data + i);
    free(data);
}

TF_Tensor *tensor_new(const element_type *type, const test_shape *shape) {
    size_t count = 1;
    for (int i = 0; i < shape->rank; i++) {
        if (shape->dims[i] < 0)
            die("a tensor's dimensions must be known");
        count *= (size_t)shape->dims[i];
    }
    const size_t size = count * type->size;
    if (type->class != CLASS_STRING) {
        TF_Tensor *tensor = TF_AllocateTensor(type->dtype, shape->dims, shape->rank, size);
        if (size)
            memset(TF_TensorData(tensor), 0, size);
        return tensor;
    }
    TF_TString *strings = aligned_alloc(64, size / 64 * 64 + 64);
    if (!strings)
        die("out of memory");
    for (size_t i = 0; i < count; i++)
        TF_StringInit(&strings[i]);
    return TF_NewTensor(TF_STRING, shape->dims, shape->rank, strings, size, free_strings, NULL);
}

static void *element_address(TF_Tensor *tensor, size_t index) {
    return (char *)TF_TensorData(tensor) + index * type_of(TF_TensorType(tensor))->size;
}

void tensor_copy_element(TF_Tensor *to, size_t to_index, const TF_Tensor *from, size_t from_index) {
    if (TF_TensorType(to) == TF_STRING) {
        size_t size;
        const char *bytes = string_at(from, from_index, &size);
        TF_StringCopy(element_address(to, to_index), bytes, size);
    } else {
        element_store(type_of(TF_TensorType(to)), element_address(to, to_index), element_at(from, from_index));
    }
}

static long double draw(const element_type *type, element range, uint64_t bits) {
    const double unit = (double)(bits >> 11) * 0x1p-53, low = (double)range.re, high = (double)range.im;
    if (type->rtol != 0)
        return low + unit * (high - low);
    const double first = type->class == CLASS_SIGNED ? ceil(low) : fmax(ceil(low), 0);
    return first + floor(unit * (floor(high) - first + 1));
}

/* A string's range is that of its length. */
static void store_random(const element_type *type, void *to, element range, uint64_t bits) {
    const element x = {draw(type, range, bits), draw(type, range, hash_mix(bits, 0))};
    if (type->class != CLASS_STRING) {
        element_store(type, to, x);
        return;
    }
    const size_t size = (size_t)x.re;
    char *letters = must_allocate(size);
    for (size_t i = 0; i < size; i++)
        letters[i] = (char)('a' + hash_mix(bits, i) % 26);
    TF_StringCopy(to, letters, size);
    free(letters);
}

static void store_term(TF_Tensor *tensor, size_t index, const term *item, uint64_t seed) {
    const element_type *type = type_of(TF_TensorType(tensor));
    void *to = element_address(tensor, index);
    if (item->kind == TERM_RANGE)
        store_random(type, to, item->number, hash_mix(seed, index));
    else if (type->class == CLASS_STRING && item->text)
        TF_StringCopy(to, item->text, item->size);
    else if (item->kind <= TERM_BOOL)
        element_store(type, to, item->number);
    else if (item->kind == TERM_WORD && item->text && strcmp(item->text, "iota") == 0)
        element_store(type, to, (element){(long double)index});
    else
        die("%s is no element for a tensor of %s", item->text ? item->text : "a bracketed term", type->name);
}

static TF_Tensor *tensor_from_literal(const term *t) {
    static const element usual_range[] = {
        [CLASS_FLOAT] = {-2, 2},   [CLASS_COMPLEX] = {-2, 2}, [CLASS_SIGNED] = {-9, 9},
        [CLASS_UNSIGNED] = {0, 9}, [CLASS_BOOL] = {0, 1},     [CLASS_STRING] = {0, 5},
    };
    if (t->type->class == CLASS_HANDLE)
        die("only an op can make a %s", t->type->name);
    const term usual = {.kind = TERM_RANGE, .number = usual_range[t->type->class]};
    TF_Tensor *tensor = tensor_new(t->type, &t->shape);
    for (size_t i = 0, count = tensor_count(tensor); i < count; i++)
        store_term(tensor, i, t->count ? &t->items[i % t->count] : &usual, t->seed);
    return tensor;
}

/* The type of a bare value such as [[1,2],[3,4.5]] is the widest among its elements. */
static term_kind widest_kind(const term *t) {
    term_kind widest = t->kind == TERM_LIST ? TERM_INT : t->kind;
    for (size_t i = 0; i < t->count; i++) {
        const term_kind kind = widest_kind(&t->items[i]);
        widest = kind > widest ? kind : widest;
    }
    return widest;
}

static void store_nested(TF_Tensor *tensor, int depth, const term *t, size_t *index) {
    const bool is_leaf = depth == TF_NumDims(tensor);
    if (is_leaf != (t->kind != TERM_LIST) || (!is_leaf && (int64_t)t->count != TF_Dim(tensor, depth)))
        die("the rows of a nested list differ in length");
    if (is_leaf)
        store_term(tensor, (*index)++, t, 0);
    for (size_t i = 0; i < t->count; i++)
        store_nested(tensor, depth + 1, &t->items[i], index);
}

TF_Tensor *tensor_from_term(const term *t) {
    static const TF_DataType bare_types[TERM_GROUP + 1] = {
        [TERM_INT] = TF_INT32, [TERM_FLOAT] = TF_FLOAT,   [TERM_COMPLEX] = TF_COMPLEX64,
        [TERM_BOOL] = TF_BOOL, [TERM_STRING] = TF_STRING,
    };
    if (t->kind == TERM_TENSOR)
        return tensor_from_literal(t);
    const TF_DataType dtype = bare_types[widest_kind(t)];
    if (!dtype)
        die("%s is no tensor", t->text ? t->text : "a bracketed term");
    test_shape shape = {0};
    for (const term *row = t; row && row->kind == TERM_LIST && shape.rank < TEST_MAX_RANK; row = row->items)
        shape.dims[shape.rank++] = (int64_t)row->count;
    TF_Tensor *tensor = tensor_new(type_of(dtype), &shape);
    store_nested(tensor, 0, t, &(size_t){0});
    return tensor;
}

TF_Tensor *test_tensor(const char *text) {
    term group = parse_terms(text);
    if (group.count != 1)
        die("expected one tensor: %s", text);
    TF_Tensor *tensor = tensor_from_term(group.items);
    term_free(&group);
    return tensor;
}

void print_dims(FILE *out, const test_shape *shape, const char *brackets) {
    fprintf(out, "%c%s", brackets[0], shape->rank < 0 ? "*" : "");
    for (int i = 0; i < shape->rank; i++) {
        fputs(i ? "," : "", out);
        if (shape->dims[i] < 0)
            fputc('?', out);
        else
            fprintf(out, "%" PRId64, shape->dims[i]);
    }
    fputc(brackets[1], out);
}

void print_shape(FILE *out, const test_shape *shape) {
    print_dims(out, shape, "<>");
}

/* Writes the fewest digits that give x back. */
static void print_float(FILE *out, const element_type *type, long double x, const char *plus) {
    char text[40] = "nan";
    for (int digits = 1; digits <= 17 && !isnan(x); digits++) {
        double stored[2];
        snprintf(text, sizeof text, "%.*Lg", digits, x);
        element_store(type, stored, (element){strtold(text, NULL)});
        if (element_load(type, stored).re == x && (!strchr(text, '+') || fabsl(x) >= 1e6))
            break;
    }
    fprintf(out, "%s%s", text[0] == '-' ? "" : plus, text);
}

void print_string(FILE *out, const char *bytes, size_t size) {
    fputc('"', out);
    for (size_t i = 0; i < size; i++) {
        const unsigned char c = (unsigned char)bytes[i];
        if (c < ' ' || c > '~')
            fprintf(out, "\\x%02x", c);
        else
            fprintf(out, "%s%c", c == '"' || c == '\\' ? "\\" : "", c);
    }
    fputc('"', out);
}

void print_element(FILE *out, const TF_Tensor *tensor, size_t index) {
    const element_type *type = type_of(TF_TensorType(tensor));
    if (type->class == CLASS_STRING) {
        size_t size;
        const char *bytes = string_at(tensor, index, &size);
        print_string(out, bytes, size);
        return;
    }
    const element x = element_at(tensor, index);
    if (type->rtol == 0)
        fprintf(out, "%.0Lf", x.re);
    else
        print_float(out, type, x.re, "");
    if (type->class == CLASS_COMPLEX) {
        print_float(out, type, x.im, "+");
        fputc('j', out);
    }
}

void print_tensor(FILE *out, const TF_Tensor *tensor) {
    const test_shape shape = tensor_shape(tensor);
    fputs(type_of(TF_TensorType(tensor))->name, out);
    if (shape.rank != 1)
        print_dims(out, &shape, "[]");
    fputc('{', out);
    for (size_t i = 0, count = tensor_count(tensor); i < count; i++) {
        fputs(i ? "," : "", out);
        print_element(out, tensor, i);
    }
    fputc('}', out);
}
