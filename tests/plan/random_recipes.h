/* The pieces that random graphs are made of. Each is in the tests' notation, and makes the tensor `v#` of rank 4 from
 * earlier ones. A piece that the shapes do not suit is refused by the graph, and passed over.
 *
 *   #          the number of the step
 *   $a, $b     earlier values
 *   $C         the last dimension of $a
 *   $0 to $3   the weights, which are constants or variables
 *   p, begin   a fed bool and four fed zeros */
#pragma once

enum { MOST_WEIGHTS = 4 };

typedef enum {
    LAYER,       /* A product or a convolution. Its first weight is its filter. */
    ELEMENTWISE, /* These are what a layer's epilogue is drawn from. */
    STRUCTURE,
} recipe_kind;

typedef struct {
    recipe_kind kind;
    const char *text;
    /* The shape of each weight, such as "[3,$C]". Elements may follow; otherwise they are of a random kind. */
    const char *weights[MOST_WEIGHTS];
    /* Where the reference lacks an op of the text: statements that give the same value the name `v#_means`. */
    const char *meaning;
} recipe;

extern const recipe recipes[];
extern const int recipe_count;
