/* The way into OpenBLAS, which also holds LAPACK. It serves one caller at a time. By default it is loaded on first
 * use, but a build may link it or leave it out. */
#pragma once

#include "base/os/dynamic_library.h"
#include "base/pool.h"

/* TFC_BLAS_ROUTINES(name, LIST, functions) defines a set of routines. LIST(F) is F(routine) for each of them, and
 * `functions` is a struct of pointers to them, in that order. */
#ifdef TFC_LINK_OPENBLAS
typedef struct tfc_blas_routines {
    void (*const *addresses)(void);
    void *functions;
    size_t size;
} tfc_blas_routines;
#define TFC_BLAS_DECLARE(routine) void routine(void);
#define TFC_BLAS_ADDRESS(routine) routine,
#define TFC_BLAS_ROUTINES(name, LIST, functions)                                                                       \
    LIST(TFC_BLAS_DECLARE)                                                                                             \
    static tfc_blas_routines name = {(void (*const[])(void)){LIST(TFC_BLAS_ADDRESS)}, &(functions), sizeof(functions)}
#else
typedef tfc_dynamic_library tfc_blas_routines;
#define TFC_BLAS_ROUTINES(name, LIST, functions)                                                                       \
    static tfc_blas_routines name = {TFC_OPENBLAS_NAMES, "libopenblas0",                                               \
                                     (const char *const[]){LIST(TFC_FUNCTION_NAME) NULL}, &(functions)}
#endif

/* Loads `routines` and takes the lock under which they may be called. Never do so from a task of the pool. If
 * the first caller's `pool` is one thread wide and the host has not loaded OpenBLAS, it has one thread from then on.
 *
 * The routines print on a bad argument, and LAPACK's may never return from input that is not finite: check both first.
 * Dimensions and strides are int. */
TFC_NODISCARD TF_Code tfc_blas_enter(tfc_blas_routines *routines, const tfc_pool *pool, TF_Status *status);
/* Follows each tfc_blas_enter that succeeded. */
void tfc_blas_leave(void);
