/* Parsing one element, and printing a tensor as tf.print does. */
#include "compute/element_text.h"

#include <inttypes.h>

#include "base/checked.h"
#include "base/number.h"
#include "tensor/convert.h"
#include "tensor/string.h"

static bool parse_number(tfc_bytes text, TF_DataType dtype, void *element) {
    int64_t integer;
    uint64_t natural;
    switch (dtype) {
    case TF_FLOAT:
        return tfc_parse_float(text, element);
    case TF_DOUBLE:
        return tfc_parse_double(text, element);
    case TF_INT32:
        return tfc_parse_int64(text, &integer) && tfc_checked_add(integer, 0, (int32_t *)element);
    case TF_INT64:
        return tfc_parse_int64(text, element);
    case TF_UINT32:
        return tfc_parse_uint64(text, &natural) && tfc_checked_add(natural, 0, (uint32_t *)element);
    case TF_UINT64:
        return tfc_parse_uint64(text, element);
    default:
        return false;
    }
}

TF_Code tfc_parse_element(tfc_bytes text, tfc_tensor *tensor, size_t index, TF_Status *status) {
    if (tensor->dtype == TF_STRING)
        return tfc_string_assign(tfc_tensor_at(tensor, index), text, status);
    if (!parse_number(text, tensor->dtype, tfc_tensor_at(tensor, index)))
        return tfc_fail(status, TF_INVALID_ARGUMENT, "'%.*s' is not a valid %s", TFC_BYTES_ARGS(text),
                        tfc_dtype_name(tensor->dtype));
    return TF_OK;
}

static void append_quoted(tfc_text *text, tfc_bytes string) {
    static const char specials[] = "\n\r\t\"'\\", letters[] = "nrt\"'\\";
    tfc_text_append(text, "\"", 1);
    for (size_t i = 0; i < string.size; i++) {
        unsigned char byte = (unsigned char)string.data[i];
        const char *special = memchr(specials, byte, sizeof specials - 1);
        if (special)
            tfc_text_printf(text, "\\%c", letters[special - specials]);
        else if (byte < ' ' || byte == 0x7f)
            tfc_text_printf(text, "\\%03o", byte);
        else
            tfc_text_append(text, &byte, 1);
    }
    tfc_text_append(text, "\"", 1);
}

static void append_element(tfc_text *text, const tfc_tensor *tensor, size_t index) {
    TF_DataType dtype = tensor->dtype;
    if (dtype == TF_STRING)
        append_quoted(text, tfc_string_bytes(tfc_tensor_at(tensor, index)));
    else if (dtype == TF_DOUBLE)
        tfc_text_append_double(text, tfc_tensor_real(tensor, index));
    else if (dtype == TF_UINT64)
        tfc_text_printf(text, "%" PRIu64, ((const uint64_t *)tensor->data)[index]);
    else if (tfc_dtype_is(dtype, TFC_FLOATS | TFC_HALVES))
        tfc_text_append_float(text, (float)tfc_tensor_real(tensor, index));
    else if (tfc_dtype_is(dtype, TFC_INTEGERS | TFC_BOOLS | TFC_QUANTIZED))
        tfc_text_append_int(text, tfc_tensor_int(tensor, index));
    else
        tfc_text_append(text, "?", 1);
}

/* Elements are parted by a space, rows by a line, and each larger block by one more. */
static void append_gap(tfc_text *text, int axis, int rank) {
    for (int i = axis + 1; i < rank; i++)
        tfc_text_append(text, "\n", 1);
    tfc_text_printf(text, "%*s", axis + 1 < rank ? axis + 1 : 1, "");
}

/* `block` numbers the slices that the axes before `axis` select. */
static void append_block(tfc_text *text, const tfc_tensor *tensor, int64_t edge, int axis, size_t block) {
    int rank = tensor->shape.rank;
    if (axis == rank) {
        append_element(text, tensor, block);
        return;
    }
    int64_t length = tensor->shape.dims[axis];
    tfc_text_append(text, "[", 1);
    for (int64_t i = 0; i < length && !text->failed; i++) {
        bool is_elided = i == edge && i < length - edge;
        if (i > 0 || is_elided)
            append_gap(text, axis, rank);
        if (is_elided) {
            tfc_text_append(text, "...", 3);
            i = length - edge - 1;
        } else {
            append_block(text, tensor, edge, axis + 1, block * (size_t)length + (size_t)i);
        }
    }
    tfc_text_append(text, "]", 1);
}

void tfc_summarize(tfc_text *text, const tfc_tensor *tensor, int64_t edge) {
    append_block(text, tensor, edge < 0 || (uint64_t)edge > tensor->count ? (int64_t)tensor->count : edge, 0, 0);
}
