/* Matrix products in plain loops. */
#include "compute/product/loops.h"

#define TFC_TEMPLATE "compute/product/loops.inc"
#define TFC_KINDS (TFC_FLOATS | TFC_UNSIGNED | TFC_COMPLEXES)
#include "tensor/each_type.h"

/* Signed integers wrap around to the same bits as unsigned ones. */
static void (*const add_row[TFC_DTYPE_COUNT])(const tfc_product *, size_t, size_t, size_t) = {
    TFC_BY_FLOATS(add_row),   TFC_BY_UNSIGNED(add_row), TFC_BY_COMPLEXES(add_row), [TF_INT8] = add_row_u8,
    [TF_INT16] = add_row_u16, [TF_INT32] = add_row_u32, [TF_INT64] = add_row_u64,
};

typedef struct job {
    const tfc_product *product;
    tfc_row_product *kernel; /* NULL if none suits. */
} job;

static void multiply_rows(void *context, size_t begin, size_t end, int worker) {
    (void)worker;
    const job *j = context;
    const tfc_product *p = j->product;
    const size_t size = tfc_dtype_size(p->dtype);
    for (size_t item = begin; item < end;) {
        const tfc_product_axis at = tfc_product_offsets(p->batch_rank, p->batch, item / p->m);
        for (size_t row = item % p->m; row < p->m && item < end; row++, item++) {
            const size_t a_offset = at.a + row * p->a.row_stride, c_offset = at.c + row * p->c_stride;
            char *c = (char *)p->c + c_offset * size;
            if (!p->accumulates)
                memset(c, 0, p->n * size);
            if (j->kernel)
                j->kernel(p->n, p->depth, (const char *)p->a.data + a_offset * size, p->a.column_stride,
                          (const char *)p->b.data + at.b * size, p->b.row_stride, c);
            else
                add_row[p->dtype](p, a_offset, at.b, c_offset);
        }
    }
}

static tfc_row_product *kernel_for(const tfc_typed_kernels *kernels, const tfc_product *p) {
    if (p->b.column_stride != 1 || p->n <= 2)
        return NULL;
    if (p->dtype == TF_DOUBLE)
        return kernels->add_double_row;
    return p->dtype == TF_INT32 || p->dtype == TF_UINT32 ? kernels->add_word_row : NULL;
}

void tfc_multiply_in_loops(const tfc_call *k, const tfc_product *product) {
    job j = {product, kernel_for(k->isa->typed, product)};
    tfc_parallel_for(k->pool, tfc_batch_count(product) * product->m, product->n * product->depth, multiply_rows, &j);
}
