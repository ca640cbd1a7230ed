/* What the ops of one session or eager context share. */
#pragma once

#include <tfc/tfc.h>

#include "base/pool.h"
#include "kernels/integer/integer.h"
#include "tensor/resource.h"

#ifndef TFC_REDUCED_PRECISION
#define TFC_REDUCED_PRECISION 1
#endif

/* All zeros is the default. */
typedef struct tfc_config {
    int threads;           /* For one op, the caller included; 0 is TF_NUM_INTRAOP_THREADS, or one for each CPU. */
    int64_t timeout_ms;    /* Of a run; 0 is none. */
    bool without_grappler; /* Leaves out the rewrites that copy those of TensorFlow's optimiser. */
    size_t integer_bits;   /* Of products with weights: 16 or 8, or 0 for float32. See tfc_choose_precision. */
} tfc_config;

typedef struct tfc_runtime {
    const tfc_isa *isa;
    bool isa_extensions;                 /* Whether products may use them. False under TFC_ISA_EXTENSIONS=0. */
    const tfc_integer_kernels *rounding; /* For products with weights; NULL leaves them in float32. */
    tfc_pool *pool;
    bool optimize;         /* False under TFC_OPTIMIZE=0. */
    bool verifies;         /* True under TFC_VERIFY=1. */
    size_t most_rewrites;  /* From TFC_REWRITES; otherwise SIZE_MAX. */
    bool float_blas;       /* True under TFC_GEMM=blas. */
    bool is_deterministic; /* True under TF_DETERMINISTIC_OPS: ops whose results no seed fixes are refused. */
    bool without_grappler;
    int64_t timeout_ms;
    const struct tfc_files *files; /* What ops may open; NULL is everything. Whoever sets it keeps it alive. */
    tfc_resource_store resources;
    tfc_refcount refs;
} tfc_runtime;

/* In a build without reduced precision this is a constant, and the code that it guards is dropped. */
static inline bool tfc_runtime_rounds(const tfc_runtime *runtime) {
    return TFC_REDUCED_PRECISION && runtime->rounding;
}

/* Sets config->integer_bits from a tfc_precision, or from TFC_PRECISION if that is the default. */
TFC_NODISCARD TF_Code tfc_choose_precision(tfc_config *config, int64_t precision, TF_Status *status);

/* One with no threads, for the stack. */
tfc_runtime tfc_bare_runtime(void);
/* Reads the environment. */
TFC_NODISCARD tfc_runtime *tfc_runtime_new(const tfc_config *config);
tfc_runtime *tfc_runtime_retain(tfc_runtime *runtime);
void tfc_runtime_release(tfc_runtime *runtime);
