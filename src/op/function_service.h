/* How a kernel runs a function of a graph. The engine provides it, since ops know nothing of plans. */
#pragma once

#include "ir/library.h"

typedef struct tfc_invocation {
    tfc_library *library;
    tfc_func_ref callee; /* A function of that library, or an op that only a plan can carry out. */
    int input_count, output_count;
    const tfc_tensor *const *inputs;
    tfc_tensor **outputs; /* The caller owns them. They are NULL after a failure. */
} tfc_invocation;

struct tfc_calls;
struct tfc_interruption;

/* All zeros while constants are folded, so an op that uses it cannot be pure. */
typedef struct tfc_function_service {
    TF_Code (*run)(struct tfc_calls *calls, const tfc_invocation *invocation,
                   const struct tfc_interruption *interruption, TF_Status *status);
    struct tfc_calls *calls;
} tfc_function_service;
