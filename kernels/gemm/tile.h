/* The register tile of the instruction set being compiled, and the parts of the gemm family that share it.
 * They multiply floats, and their packed panels are row-major. */
#pragma once

#include "kernels/gemm/gemm.h"
#include "kernels/vec/vec.h"

/* Three quarters of the registers accumulate; the rest hold a row of B and an element of A. A tile has at most eight
 * rows, because each takes a general register. That makes 6 x 16 on AVX2, and 6 x 64 or 8 x 48 on AVX-512. */
enum {
    ACCUMULATORS = VEC_REGISTERS * 3 / 4,
    PANEL_VECTORS = VEC_REGISTERS / 8,
    PANEL_WIDTH = PANEL_VECTORS * VF32_LANES,
    TILE_ROWS = ACCUMULATORS / PANEL_VECTORS,
    MAX_TILE_ROWS = 8,
    NARROW_COLUMNS = VF32_LANES / 4,
    CACHE_LINE = 64,
};

_Static_assert((int)PANEL_WIDTH <= (int)TFC_GEMM_WIDEST_PANEL, "callers keep a row of a panel on the stack");

/* The width of the panel that starts `remaining` columns before the end of a packed matrix. */
static inline size_t panel_width(size_t remaining) {
    return TFC_MIN(PANEL_WIDTH, tfc_divide_up(remaining, VF32_LANES) * VF32_LANES);
}

/* The first fetch from each page waits for its address to be translated. Asked for together, those waits overlap. */
static inline void prefetch_pages(uintptr_t start, size_t bytes) {
    enum { SMALLEST_PAGE = 4096 };
    VEC_NO_UNROLL
    for (size_t at = 0; at < bytes; at += SMALLEST_PAGE)
        vec_prefetch(start + at);
}

/* For a large function, which GCC would otherwise copy for each caller's constants. */
#ifdef __clang__
#define VEC_ONE_COPY __attribute__((noinline))
#else
#define VEC_ONE_COPY __attribute__((noinline, noclone))
#endif

void ISA(tfc_gemm_pack)(const tfc_matrix *b, void *result, size_t first_row, size_t total_rows);
void ISA(tfc_gemm_unpack)(const tfc_matrix *b, void *data, const void *packed, size_t first_row, size_t total_rows);
void ISA(tfc_gemm_gather)(const tfc_matrix *a, void *result);
void ISA(tfc_gemm_multiply)(const tfc_gemm *g);
