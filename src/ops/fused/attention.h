/* _Attention is steps(Q * K') * V, where the steps are element-wise ops and one softmax along the keys. It holds the
 * scores of only a few queries at a time.
 *
 * The scores are a matrix with a column for each key. Its rows run over all their other axes: batch, heads and queries.
 * The layout, a vector of integers, says where each row finds its part of every tensor. It holds:
 *
 *   the number of keys, the depth of a query and the width of a value;
 *   a view for each of the output, Q, K, V and the operands, in that order.
 *
 * A view is the tensor's stride along the keys, its stride along the depth or width, a count of axes, and then the size
 * and stride of each, outermost first. Those axes cover the rows. Along the depth and the width, Q and the output are
 * dense, and along the keys an operand is dense or constant.
 *
 * Step i has a result of type types[i], from the results of the steps operands[3 i] and so on, of which those that it
 * lacks are -1. It is of the kind kinds[i]. The last gives the weights of the values. A path of steps on floats leads
 * from the first to the last. Each may also take a detour: the result of one function of the step before it.
 *
 * With holds_bfloat16, the floats of Q, K and V are all bfloat16 numbers. */
#pragma once

enum { TFC_ATTENTION_SHAPE, TFC_ATTENTION_LAYOUT, TFC_QUERIES, TFC_KEYS, TFC_VALUES, TFC_ATTENTION_OPERANDS };

enum { TFC_MOST_SCORE_STEPS = 32, TFC_MOST_VIEW_AXES = 8 };

typedef enum tfc_score_step {
    TFC_SCORES_PRODUCT,  /* Q * K'. It is the first. */
    TFC_SCORES_OPERAND,  /* The next of the operands. */
    TFC_SCORES_FUNCTION, /* The element-wise op ops[i], with the parameter parameters[i]. */
    TFC_SCORES_CAST,
    TFC_SCORES_SOFTMAX, /* Of its operand times parameters[i], which is positive. */
} tfc_score_step;
