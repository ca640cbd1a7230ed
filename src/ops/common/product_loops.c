/* Matrix products in plain loops. */
#include "ops/common/product_loops.h"

#define TFC_TEMPLATE "ops/common/product.inc"
#define TFC_KINDS (TFC_FLOATS | TFC_UNSIGNED | TFC_COMPLEXES)
#include "tensor/each_type.h"

/* Signed integers wrap around to the same bits as unsigned ones. */
static void (*const add_row[TFC_DTYPE_COUNT])(const tfc_product *, size_t, size_t, size_t) = {
    TFC_BY_FLOATS(add_row),   TFC_BY_UNSIGNED(add_row), TFC_BY_COMPLEXES(add_row), [TF_INT8] = add_row_u8,
    [TF_INT16] = add_row_u16, [TF_INT32] = add_row_u32, [TF_INT64] = add_row_u64,
};

static void multiply_rows(void *context, size_t begin, size_t end, int worker) {
    (void)worker;
    const tfc_product *p = context;
    const size_t size = tfc_dtype_size(p->dtype);
    for (size_t item = begin; item < end;) {
        const tfc_product_axis at = tfc_product_offsets(p->batch_rank, p->batch, item / p->m);
        for (size_t row = item % p->m; row < p->m && item < end; row++, item++) {
            const size_t c_offset = at.c + row * p->c_stride;
            if (!p->accumulates)
                memset((char *)p->c + c_offset * size, 0, p->n * size);
            add_row[p->dtype](p, at.a + row * p->a.row_stride, at.b, c_offset);
        }
    }
}

void tfc_multiply_in_loops(tfc_pool *pool, const tfc_product *product) {
    tfc_product copy = *product;
    tfc_parallel_for(pool, tfc_batch_count(product) * product->m, product->n * product->depth, multiply_rows, &copy);
}
