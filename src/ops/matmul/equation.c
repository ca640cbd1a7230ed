/* Parses an equation and finds the size of each of its labels. */
#include "ops/matmul/equation.h"

#include "base/limits.h"

enum { ELLIPSIS_LENGTH = 3, NOT_SEEN = -2 };

static int label_of(const tfc_subscripts *term, char name) {
    return (int)((const char *)memchr(term->equation.data, name, term->equation.size) - term->equation.data);
}

static int first_hidden_label(const tfc_subscripts *term) {
    return (int)term->equation.size;
}

int tfc_axis_label(const tfc_subscripts *term, int rank, int axis) {
    const int hidden = rank - term->named;
    if (term->ellipsis < 0 || axis < term->ellipsis)
        return label_of(term, term->text[axis]);
    if (axis < term->ellipsis + hidden)
        return first_hidden_label(term) + term->ellipsis + hidden - 1 - axis;
    return label_of(term, term->text[axis - hidden + ELLIPSIS_LENGTH]);
}

static TF_Code parse_term(tfc_infer *c, tfc_bytes equation, const char *begin, const char *end, tfc_subscripts *term) {
    *term = (tfc_subscripts){equation, begin, 0, -1};
    for (const char *at = begin; at < end; at++) {
        if (*at != '.' && *at != ',' && *at != '-' && *at != '>' && term->named < TFC_MAX_RANK) {
            term->named++;
        } else if (term->ellipsis < 0 && strncmp(at, "...", ELLIPSIS_LENGTH) == 0) {
            term->ellipsis = term->named;
            at += ELLIPSIS_LENGTH - 1;
        } else {
            return tfc_invalid(c, "the subscripts '%.*s' are not labels with at most one ellipsis",
                               TFC_BYTES_ARGS(((tfc_bytes){begin, (size_t)(end - begin)})));
        }
    }
    return TF_OK;
}

static TF_Code parse(tfc_infer *c, int input_count, tfc_equation *e) {
    const tfc_bytes text = tfc_attr_string(c->attrs, "equation");
    const char *arrow = strstr(text.data, "->");
    if (!arrow)
        return tfc_invalid(c, "the equation '%.*s' lacks '->'", TFC_BYTES_ARGS(text));
    const char *comma = memchr(text.data, ',', (size_t)(arrow - text.data));
    if (input_count != (comma ? 2 : 1))
        return tfc_invalid(c, "the equation '%.*s' must have one or two inputs, and as many as the %d given",
                           TFC_BYTES_ARGS(text), input_count);
    TFC_TRY(parse_term(c, text, text.data, comma ? comma : arrow, &e->inputs[0]));
    if (comma)
        TFC_TRY(parse_term(c, text, comma + 1, arrow, &e->inputs[1]));
    return parse_term(c, text, arrow + 2, text.data + text.size, &e->output);
}

/* Notes the sizes of an input's named labels, and gives the shape under its ellipsis. */
static TF_Code enter_input(tfc_infer *c, tfc_equation *e, int input, tfc_shape *hidden) {
    const tfc_subscripts *term = &e->inputs[input];
    const tfc_shape shape = tfc_input_shape(c, input);
    TFC_TRY(term->ellipsis < 0 ? tfc_require_rank(c, input, term->named) : tfc_require_min_rank(c, input, term->named));
    const int rank = shape.rank < 0 ? term->named : shape.rank;
    for (int axis = 0; axis < rank; axis++) {
        const int label = tfc_axis_label(term, rank, axis);
        if (label >= first_hidden_label(term))
            continue;
        const int64_t size = tfc_shape_dim(shape, axis);
        const int64_t known = e->sizes[label] == NOT_SEEN ? TFC_UNKNOWN : e->sizes[label];
        if (tfc_merge_dims(c, known, size, &e->sizes[label]) != TF_OK)
            return tfc_invalid(c, "label '%c' stands for both %lld and %lld", term->equation.data[label],
                               (long long)known, (long long)size);
    }
    *hidden =
        term->ellipsis < 0 ? TFC_SCALAR : tfc_shape_slice(shape, term->ellipsis, term->ellipsis + rank - term->named);
    return TF_OK;
}

static TF_Code find_output_shape(tfc_infer *c, tfc_equation *e, tfc_shape broadcast) {
    const tfc_subscripts *term = &e->output;
    if (term->ellipsis < 0 && broadcast.rank > 0)
        return tfc_invalid(c, "the inputs have axes under an ellipsis, but the output has no ellipsis");
    const int hidden = term->ellipsis < 0 ? 0 : TFC_MAX(broadcast.rank, 0), rank = term->named + hidden;
    for (int i = 0; i < hidden; i++)
        e->sizes[first_hidden_label(term) + i] = broadcast.dims[hidden - 1 - i];
    e->label_count = first_hidden_label(term) + hidden;
    int64_t *dims;
    TFC_TRY(tfc_new_dims(c, rank, &dims));
    for (int axis = 0; axis < rank; axis++) {
        const int label = tfc_axis_label(term, rank, axis);
        dims[axis] = e->sizes[label];
        if (dims[axis] == NOT_SEEN)
            return tfc_invalid(c, "the output's label '%c' is in no input", term->equation.data[label]);
    }
    e->output_shape = term->ellipsis >= 0 && broadcast.rank < 0 ? TFC_UNKNOWN_SHAPE : (tfc_shape){rank, dims};
    return TF_OK;
}

TF_Code tfc_read_equation(tfc_infer *c, int input_count, tfc_equation *out) {
    TFC_TRY(parse(c, input_count, out));
    int most_hidden = 0;
    for (int i = 0; i < input_count; i++)
        most_hidden = TFC_MAX(most_hidden, tfc_input_shape(c, i).rank);
    out->sizes = tfc_region_new(c->region, int64_t, (size_t)(first_hidden_label(&out->output) + most_hidden));
    if (!out->sizes)
        return tfc_out_of_memory(c->status);
    for (int label = 0; label < first_hidden_label(&out->output); label++)
        out->sizes[label] = NOT_SEEN;
    tfc_shape broadcast = TFC_SCALAR, hidden;
    for (int i = 0; i < input_count; i++) {
        TFC_TRY(enter_input(c, out, i, &hidden));
        TFC_TRY(tfc_broadcast_shapes(c, broadcast, hidden, &broadcast));
    }
    return find_output_shape(c, out, broadcast);
}
