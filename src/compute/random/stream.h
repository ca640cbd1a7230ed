/* Where a random op's stream comes from. Most distributions exist once for each source, and share all else. */
#pragma once

#include "compute/random/philox.h"
#include "op/op.h"

typedef enum tfc_stream_source {
    TFC_FROM_NODE,     /* The attributes `seed` and `seed2`, and a counter that the session keeps. */
    TFC_FROM_SEED,     /* An input of two integers. */
    TFC_FROM_KEY,      /* Three inputs: key, counter and algorithm. */
    TFC_FROM_VARIABLE, /* Input 0, the variable of a tf.random.Generator, and input 1, its algorithm. */
} tfc_stream_source;

/* The `data` of a random op. */
typedef struct tfc_random_op {
    tfc_stream_source source;
    int seed_input;   /* For TFC_FROM_SEED and TFC_FROM_KEY. */
    int distribution; /* For the op's own use. */
} tfc_random_op;

#define TFC_RANDOM_OP(source, shape_function, run_function, ...)                                                       \
    {                                                                                                                  \
        .flags = (source) == TFC_FROM_SEED || (source) == TFC_FROM_KEY ? TFC_OP_PURE : 0, .shape = (shape_function),   \
        .prepare = tfc_prepare_stream, .run = (run_function), .data = &(const tfc_random_op){source, __VA_ARGS__},     \
    }

/* Most ops reserve this many blocks for each element, however few they use. */
enum { TFC_BLOCKS_PER_SAMPLE = 256 };

/* For a shape function: checks the inputs that make up the source. */
TFC_NODISCARD TF_Code tfc_check_stream(tfc_infer *c);
/* The same, for an op whose output has the shape that an input spells. */
TFC_NODISCARD TF_Code tfc_sampled_shape(tfc_infer *c);
/* The `prepare` of a random op. */
TF_Code tfc_prepare_stream(tfc_infer *c);
/* The start of this run's stream. A source with state moves on by `blocks`. */
TFC_NODISCARD TF_Code tfc_take_stream(const tfc_call *k, uint64_t blocks, tfc_philox *out);

/* TensorFlow's number for the one algorithm that is supported, and how many int64 a generator's variable holds. */
enum { TFC_PHILOX_ALGORITHM = 1, TFC_GENERATOR_STATE_COUNT = sizeof(tfc_philox) / sizeof(int64_t) };

/* The stream of a stateless op with this pair of seeds. */
tfc_philox tfc_scramble_seed(const tfc_tensor *seed);
/* As tfc_take_stream, from the generator's variable that is input 0. Input 1 names the algorithm. */
TFC_NODISCARD TF_Code tfc_take_stream_from_variable(const tfc_call *k, uint64_t blocks, tfc_philox *out);
