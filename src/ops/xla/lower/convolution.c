/* Any convolution is brought to TensorFlow's layout, with two or three spatial axes. */
#include "ops/xla/lower/operations.h"

enum { LEAST_AXES = 2, MOST_AXES = 3 };

/* A convolution of an image [batch, spatial..., features] with a kernel [spatial..., inputs, outputs]. Its lists have
 * an entry for each axis of the image. */
typedef struct plain_convolution {
    xla_ints strides, dilations;
    xla_padding padding;
    int64_t groups;
} plain_convolution;

/* Gives the spatial axes `added` neutral ones in front, and the batch and the features one each. */
static xla_list for_each_axis(xla_builder *b, xla_list spatial, int count, int added, xla_value neutral) {
    tfc_xla_require(b, spatial.count == count, "it needs a stride, a dilation and padding for each spatial axis");
    return tfc_xla_append(b, tfc_xla_join(b, tfc_xla_list(b, 1 + added, neutral), spatial), neutral);
}

static xla_ints positive_for_each_axis(xla_builder *b, xla_ints spatial, int count, int added) {
    for (int i = 0; i < spatial.count; i++)
        tfc_xla_require(b, spatial.items[i] > 0, "a stride or a dilation is not positive");
    return tfc_xla_static(b, for_each_axis(b, tfc_xla_scalars(b, spatial), count, added, b->one));
}

static bool is_natural(xla_value amount) {
    double known;
    return tfc_xla_is_number(amount, &known) && known >= 0;
}

static tfc_attrs window_attrs(xla_builder *b, xla_ints strides, xla_ints dilations, xla_list pairs) {
    bool is_padded = false;
    for (int i = 0; i < pairs.count; i++)
        is_padded |= pairs.items[i] != b->zero;
    tfc_attrs attrs = TFC_ATTRS(TFC_INTS_ATTR("strides", strides.count, strides.items),
                                TFC_INTS_ATTR("dilations", dilations.count, dilations.items),
                                TFC_STRING_ATTR("padding", is_padded ? "EXPLICIT" : "VALID"),
                                TFC_INTS_ATTR("explicit_paddings", pairs.count, tfc_xla_static(b, pairs).items));
    attrs.count -= !is_padded;
    tfc_xla_check(b, tfc_attrs_copy(&b->region, attrs, &attrs, b->status));
    return attrs;
}

/* A convolution of an image with gaps is a transposed one, which does no work on the gaps. NULL if that does not suit.
 */
static xla_value convolve_transposed(xla_builder *b, const plain_convolution *conv, xla_value x, xla_value kernel) {
    const xla_padding padding = conv->padding;
    if (x->shape.count != LEAST_AXES + 2 || conv->groups != 1 || tfc_xla_dim(b, kernel, 0) == b->zero ||
        (padding.interior.items[1] == b->zero && padding.interior.items[2] == b->zero))
        return NULL;
    xla_list shape = tfc_xla_with(b, x->shape, 3, kernel->shape.items[3]), pairs = XLA_LIST(b->zero, b->zero);
    const xla_ints strides = XLA_INTS(1, 1, 1, 1);
    for (int axis = 1; axis <= LEAST_AXES; axis++) {
        xla_value reach = tfc_xla_sub(b, kernel->shape.items[axis - 1], b->one), gap = padding.interior.items[axis];
        xla_value before = tfc_xla_sub(b, reach, padding.low.items[axis]);
        xla_value after = tfc_xla_sub(b, reach, padding.high.items[axis]);
        if (conv->strides.items[axis] != 1 || conv->dilations.items[axis] != 1 || !is_natural(before) ||
            !is_natural(gap) || !is_natural(tfc_xla_add(b, after, gap)))
            return NULL;
        xla_value stride = tfc_xla_add(b, gap, b->one);
        xla_value last = tfc_xla_mul(b, tfc_xla_sub(b, x->shape.items[axis], b->one), stride);
        xla_value beyond = tfc_xla_sub(b, tfc_xla_add(b, reach, b->one), tfc_xla_add(b, before, after));
        shape.items[axis] = tfc_xla_add(b, last, beyond);
        strides.items[axis] = tfc_xla_static(b, XLA_LIST(stride)).items[0];
        pairs = tfc_xla_join(b, pairs, XLA_LIST(before, tfc_xla_binary(b, "Maximum", after, b->zero)));
    }
    pairs = tfc_xla_join(b, pairs, XLA_LIST(b->zero, b->zero));
    kernel = tfc_xla_transpose(b, tfc_xla_reverse(b, kernel, XLA_INTS(0, 1)), XLA_INTS(0, 1, 3, 2));
    return tfc_xla_emit(b, "Conv2DBackpropInput", window_attrs(b, strides, XLA_INTS(1, 1, 1, 1), pairs),
                        XLA_LIST(tfc_xla_vector(b, shape), kernel, x), x->dtype, shape);
}

static xla_value convolve_real(xla_builder *b, const plain_convolution *conv, xla_value x, xla_value kernel) {
    xla_value transposed = convolve_transposed(b, conv, x, kernel);
    if (transposed)
        return transposed;
    const int rank = x->shape.count;
    const bool is_planar = rank == LEAST_AXES + 2;
    xla_list pairs = {0};
    xla_padding rest = conv->padding; /* What the op's own attribute cannot say. */
    for (int axis = 0; axis < rank; axis++) {
        const bool fits = is_planar && is_natural(rest.low.items[axis]) && is_natural(rest.high.items[axis]);
        /* Spreading leaves a gap at the end too. If that can count as padding, it need not be cut off. */
        xla_value gap = rest.interior.items[axis], beyond_gap = tfc_xla_sub(b, rest.high.items[axis], gap);
        const bool keeps_gap = is_natural(gap) && is_natural(beyond_gap);
        xla_value after = keeps_gap ? beyond_gap : rest.high.items[axis];
        pairs = tfc_xla_join(b, pairs, fits ? XLA_LIST(rest.low.items[axis], after) : XLA_LIST(b->zero, b->zero));
        if (fits) {
            rest.low = tfc_xla_with(b, rest.low, axis, b->zero);
            rest.high = tfc_xla_with(b, rest.high, axis, keeps_gap ? gap : b->zero);
        }
    }
    x = tfc_xla_pad(b, x, tfc_xla_zero_like(b, x), rest);
    xla_value outputs = kernel->shape.items[rank - 1];
    const xla_list shape = tfc_xla_with(b, x->shape, rank - 1, outputs);
    for (int axis = 1; axis < rank - 1; axis++) {
        const xla_list own = tfc_xla_part(b, pairs, 2 * axis, 2 * axis + 2);
        xla_value length = tfc_xla_add(b, x->shape.items[axis], tfc_xla_add(b, own.items[0], own.items[1]));
        shape.items[axis] =
            tfc_xla_window_count(b, length, kernel->shape.items[axis - 1], tfc_xla_int(b, conv->strides.items[axis]),
                                 tfc_xla_int(b, conv->dilations.items[axis]));
    }
    const char *type = is_planar ? "Conv2D" : "Conv3D";
    if (is_planar && conv->groups > 1 && kernel->shape.items[2] == b->one && x->dtype != TF_INT32 &&
        conv->strides.items[1] == conv->strides.items[2]) {
        xla_value groups = tfc_xla_int(b, conv->groups);
        const xla_list by_group = XLA_LIST(groups, tfc_xla_binary(b, "Div", outputs, groups));
        kernel = tfc_xla_reshape(b, kernel, tfc_xla_join(b, tfc_xla_part(b, kernel->shape, 0, 2), by_group));
        type = "DepthwiseConv2dNative";
    }
    return tfc_xla_emit(b, type, window_attrs(b, conv->strides, conv->dilations, pairs), XLA_LIST(x, kernel), x->dtype,
                        shape);
}

static xla_value convolve_in_type(xla_builder *b, const plain_convolution *conv, xla_value x, xla_value kernel) {
    const TF_DataType dtype = x->dtype;
    if (tfc_dtype_is(dtype, TFC_INTEGERS | TFC_BOOLS)) {
        /* Conv2D has int32, whose sums wrap as XLA's do. Otherwise double is exact up to 2^53. */
        const bool is_narrow = tfc_dtype_size(dtype) <= sizeof(int32_t) && x->shape.count == LEAST_AXES + 2;
        const TF_DataType working = is_narrow ? TF_INT32 : TF_DOUBLE;
        xla_value y = convolve_real(b, conv, tfc_xla_cast(b, x, working), tfc_xla_cast(b, kernel, working));
        return tfc_xla_cast(b, is_narrow ? y : tfc_xla_cast(b, y, TF_INT64), dtype);
    }
    if (!tfc_dtype_is(dtype, TFC_COMPLEXES))
        return convolve_real(b, conv, x, kernel);
    static const char parts[][sizeof "real"] = {"real", "imag"};
    xla_value products[2][2];
    for (int i = 0; i < 2; i++)
        for (int j = 0; j < 2; j++)
            products[i][j] = convolve_real(b, conv, tfc_xla_elementwise(b, parts[i], XLA_LIST(x)),
                                           tfc_xla_elementwise(b, parts[j], XLA_LIST(kernel)));
    xla_value real = tfc_xla_sub(b, products[0][0], products[1][1]);
    return tfc_xla_elementwise(b, "complex", XLA_LIST(real, tfc_xla_add(b, products[0][1], products[1][0])));
}

/* Groups of the batch become groups of the features. */
static xla_value regroup_batch(xla_builder *b, xla_value x, int64_t count) {
    const int rank = x->shape.count;
    xla_value groups = tfc_xla_int(b, count);
    const xla_list smaller = tfc_xla_with(b, x->shape, 0, tfc_xla_binary(b, "Div", x->shape.items[0], groups));
    x = tfc_xla_reshape(b, x, tfc_xla_join(b, XLA_LIST(groups), smaller));
    x = tfc_xla_transpose(b, x, tfc_xla_join_ints(b, tfc_xla_range(b, 1, rank), XLA_INTS(0, rank)));
    return tfc_xla_reshape(b, x, tfc_xla_with(b, smaller, rank - 1, tfc_xla_mul(b, smaller.items[rank - 1], groups)));
}

xla_value tfc_xla_convolve(xla_builder *b, const xla_convolution *conv, xla_value input, xla_value kernel,
                           TF_DataType dtype) {
    const int count = input->shape.count - 2, added = TFC_MAX(LEAST_AXES - count, 0);
    tfc_xla_require(b, count >= 0 && kernel->shape.count == count + 2, "its operands need one rank, of 2 or more");
    tfc_xla_require(b, conv->feature_groups > 0 && conv->batch_groups > 0, "it needs one group or more");
    if (count > MOST_AXES)
        tfc_xla_fail(b, TF_UNIMPLEMENTED, "%d spatial axes are more than the %d that are supported", count, MOST_AXES);
    const plain_convolution plain = {
        .strides = positive_for_each_axis(b, conv->strides, count, added),
        .dilations = positive_for_each_axis(b, conv->kernel_dilations, count, added),
        .padding = {for_each_axis(b, conv->padding.low, count, added, b->zero),
                    for_each_axis(b, conv->padding.high, count, added, b->zero),
                    for_each_axis(b, conv->padding.interior, count, added, b->zero)},
        .groups = TFC_MAX(conv->feature_groups, conv->batch_groups),
    };
    xla_value x = tfc_xla_transpose(b, tfc_xla_convert(b, input, dtype), conv->input_axes);
    if (conv->batch_groups > 1)
        x = regroup_batch(b, x, conv->batch_groups);
    kernel = tfc_xla_transpose(b, tfc_xla_convert(b, kernel, dtype), conv->kernel_axes);
    kernel = tfc_xla_reverse(b, kernel, conv->reversed_axes);

    const xla_list ones = tfc_xla_list(b, added, b->one), batch = tfc_xla_part(b, x->shape, 0, 1);
    x = tfc_xla_reshape(b, x, tfc_xla_join(b, tfc_xla_join(b, batch, ones), tfc_xla_part(b, x->shape, 1, count + 2)));
    xla_value y = convolve_in_type(b, &plain, x, tfc_xla_reshape(b, kernel, tfc_xla_join(b, ones, kernel->shape)));
    y = tfc_xla_reshape(b, y, tfc_xla_join(b, batch, tfc_xla_part(b, y->shape, 1 + added, y->shape.count)));
    return tfc_xla_transpose(b, y, tfc_xla_inverse(b, conv->output_axes));
}
