# How hard a release build optimises each source under src/. An entry is a file, or a folder with all that it holds.
# What is in neither list is built for size, because inference seldom waits for it.

# These hold inner loops that the compiler should vectorise.
set(tfc_vectorized_sources
    compute/copy_loops.c
    compute/product/sparse_product.c
    compute/random/fill.c
    compute/random/philox.c
    compute/ranking.c
    format/checkpoint/crc32c.c
    ops/fused/byte_product.c
    ops/fused/level_product.c
    ops/image/resample.c
    ops/image/suppress.c
    ops/norm/lrn.c
    ops/reduce/mean.c
    ops/signal/fft.c
    ops/signal/mfcc.c)

# These hold loops that are vectorised for each instruction set.
set(tfc_wide_sources
    compute/arithmetic.c
    compute/product/loops.c
    compute/product/panels.c
    compute/bounds.c
    compute/reduce_loops.c
    compute/softmax_terms.c
    compute/transpose_doubles.c
    ops/array/range.c
    ops/conv/interleaved.c
    ops/conv/patch_loops.c
    ops/image/color.c
    ops/image/contrast.c
    ops/linalg/blocked.c
    ops/linalg/symmetric.c
    ops/linalg/tridiagonal_product.c
    ops/math/activation.c
    ops/math/bessel.c
    ops/math/binary.c
    ops/math/bitwise.c
    ops/math/buckets.c
    ops/math/compare.c
    ops/math/complex.c
    ops/math/composite.c
    ops/math/derivative.c
    ops/math/elementary.c
    ops/math/hyperbolic.c
    ops/math/integrals.c
    ops/math/select.c
    ops/math/special.c
    ops/math/unary.c
    ops/misc/neighbors.c
    ops/norm/cross_entropy.c
    ops/norm/softmax.c
    ops/pool/pool_loops.c
    ops/quantize/convert.c
    ops/quantize/fake.c
    ops/quantize/levels.c
    ops/quantize/products.c
    ops/quantize/requantize.c
    ops/quantize/round_trip.c
    ops/rnn/lstm.c
    ops/train/optimizers.c
    ops/xla/reduce_precision.c
    tensor/convert_loops.c
    tensor/remainders.c)

# Every run, every eager op, or every node of a model that is being opened passes through these.
set(tfc_fast_sources
    api/tensorflow/session.c
    base
    compute
    format/proto/attr_decode.c
    format/proto/fields.c
    format/proto/function_decode.c
    format/proto/wire.c
    graph/add_node.c
    graph/wiring.c
    ir/attr.c
    ir/conform.c
    ir/graph.c
    ir/names.c
    ir/op_def.c
    op/evaluate.c
    op/infer_node.c
    op/registry.c
    ops/array
    ops/conv
    ops/csr/convert.c
    ops/ctc/greedy.c
    ops/fused
    ops/image/project.c
    ops/image/random_crop.c
    ops/image/resize.c
    ops/linalg/batch.c
    ops/linalg/cholesky.c
    ops/linalg/functions.c
    ops/linalg/jacobi.c
    ops/linalg/matrices.c
    ops/math
    ops/matmul
    ops/misc/isotonic.c
    ops/norm
    ops/parse/example.c
    ops/parse/example_wire.c
    ops/parse/raw.c
    ops/pool
    ops/quantize/images.c
    ops/ragged/range.c
    ops/random/accidental_hits.c
    ops/random/candidates.c
    ops/random/index_shuffle.c
    ops/random/multinomial.c
    ops/random/rejection.c
    ops/random/shuffle.c
    ops/reduce
    ops/rnn
    ops/signal/fourier.c
    ops/signal/wav.c
    ops/sparse/count.c
    ops/sparse/fill_empty_rows.c
    ops/sparse/merge.c
    ops/sparse/sets.c
    ops/string/hash.c
    ops/string/split.c
    ops/string/substring.c
    ops/table/dense.c
    ops/table/initialize.c
    ops/table/lookup.c
    ops/text
    plan/edit.c
    plan/order.c
    run
    tensor)

# Without the second, GCC leaves any loop with a choice between floats scalar. No result changes. The last keeps it from
# following each loop with another on narrower vectors.
set(tfc_vectorized_options -O2 -fno-trapping-math -ftree-vectorize
    "$<$<C_COMPILER_ID:GNU>:-fvect-cost-model=dynamic$<SEMICOLON>--param=vect-epilogues-nomask=0>")
if(("avx2" IN_LIST TFC_ISAS OR "avx512" IN_LIST TFC_ISAS) AND (TFC_OPS STREQUAL "" OR TFC_TYPE_KERNELS))
    list(APPEND tfc_vectorized_options -DTFC_WIDE_LOOPS) # See kernels/dispatch/vectorized.h.
endif()

# These passes of GCC's make code longer, even under -Os.
set(tfc_shorter_options "$<$<C_COMPILER_ID:GNU>:-fno-caller-saves;-fno-expensive-optimizations>")

# GCC would clear and copy structs with x86's string instructions, which take dozens of cycles to start.
check_c_compiler_flag(-mstringop-strategy=libcall TFC_HAS_STRINGOP_STRATEGY)
set(tfc_fast_options -O2
    $<$<C_COMPILER_ID:GNU>:-falign-jumps=1> # Loops and functions stay aligned.
    $<$<BOOL:${TFC_HAS_STRINGOP_STRATEGY}>:-mstringop-strategy=libcall>)

function(tfc_set_optimization_levels)
    list(JOIN tfc_fast_sources "|" fast_pattern)
    foreach(source IN LISTS ARGN)
        cmake_path(RELATIVE_PATH source BASE_DIRECTORY ${PROJECT_SOURCE_DIR}/src OUTPUT_VARIABLE name)
        if(name IN_LIST tfc_vectorized_sources)
            set(level -fno-trapping-math)
        elseif(name IN_LIST tfc_wide_sources)
            set(level ${tfc_vectorized_options})
        elseif(name MATCHES "^(${fast_pattern})(/|$)")
            set(level ${tfc_fast_options})
        else()
            set(level -Os ${tfc_shortest_instructions} ${tfc_shorter_options})
        endif()
        set_source_files_properties(${source} PROPERTIES
            COMPILE_OPTIONS "$<$<CONFIG:Release>:${level}>;$<$<CONFIG:MinSizeRel>:${tfc_shorter_options}>")
    endforeach()
endfunction()
