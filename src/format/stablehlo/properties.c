/* The file gives an operation's own attributes no names: they come in alphabetical order, for that version of it. */
#include "format/stablehlo/bytecode.h"

#define CONVOLUTION_AXES                                                                                               \
    "batch_group_count feature_group_count input_batch_dimension input_feature_dimension input_spatial_dimensions "    \
    "kernel_input_feature_dimension kernel_output_feature_dimension kernel_spatial_dimensions lhs_dilation "           \
    "output_batch_dimension output_feature_dimension output_spatial_dimensions "

/* A line is some operations, a colon, and their properties as far as the last one that matters. */
static const char table[] =
    " broadcast_in_dim_v1 dynamic_broadcast_in_dim_v1 :broadcast_dimensions \n"
    " call_v1 :callee \n"
    " cholesky_v1 :lower \n"
    " compare_v1 :compare_type comparison_direction \n"
    " composite_v1 composite_v2 :composite_attributes decomposition name \n"
    " concatenate_v1 get_dimension_size_v1 sort_v1 :dimension \n"
    " constant_v1 :value \n"
    " convolution_v1 dynamic_conv_v1 :" CONVOLUTION_AXES
    "padding precision_config rhs_dilation window_reversal window_strides \n"
    " dynamic_conv_v2 :" CONVOLUTION_AXES "precision_config rhs_dilation window_reversal window_strides \n"
    " custom_call_v1 custom_call_v2 :api_version backend_config call_target_name called_computations \n"
    " dot_general_v1 :lhs_batching_dimensions lhs_contracting_dimensions precision_config rhs_batching_dimensions "
    "rhs_contracting_dimensions \n"
    " dot_general_v2 :accumulation_type allow_imprecise_accumulation lhs_batching_dimensions lhs_component_count "
    "lhs_contracting_dimensions lhs_precision_type num_primitive_operations precision_config rhs_batching_dimensions "
    "rhs_component_count rhs_contracting_dimensions \n"
    " dynamic_gather_v1 :collapsed_slice_dims index_vector_dim indices_are_sorted offset_dims start_index_map \n"
    " dynamic_gather_v2 :collapsed_slice_dims index_vector_dim indices_are_sorted offset_dims operand_batching_dims "
    "start_index_map start_indices_batching_dims \n"
    " dynamic_iota_v1 iota_v1 :iota_dimension \n"
    " dynamic_slice_v1 :slice_sizes \n"
    " fft_v1 :fft_length fft_type \n"
    " func_v1 :arg_attrs function_type res_attrs sym_name \n"
    " gather_v1 :collapsed_slice_dims index_vector_dim indices_are_sorted offset_dims slice_sizes start_index_map \n"
    " gather_v2 :collapsed_slice_dims index_vector_dim indices_are_sorted offset_dims operand_batching_dims "
    "slice_sizes start_index_map start_indices_batching_dims \n"
    " pad_v1 :edge_padding_high edge_padding_low interior_padding \n"
    " reduce_v1 reverse_v1 :dimensions \n"
    " reduce_precision_v1 :exponent_bits mantissa_bits \n"
    " reduce_window_v1 :base_dilations padding window_dilations window_dimensions window_strides \n"
    " rng_bit_generator_v1 :rng_algorithm \n"
    " rng_v1 :rng_distribution \n"
    " scatter_v1 :index_vector_dim indices_are_sorted inserted_window_dims scatter_dims_to_operand_dims "
    "unique_indices update_window_dims \n"
    " scatter_v2 :index_vector_dim indices_are_sorted input_batching_dims inserted_window_dims "
    "scatter_dims_to_operand_dims scatter_indices_batching_dims unique_indices update_window_dims \n"
    " select_and_scatter_v1 :padding window_dimensions window_strides \n"
    " slice_v1 :limit_indices start_indices strides \n"
    " transpose_v1 :permutation \n"
    " triangular_solve_v1 :left_side lower transpose_a unit_diagonal \n";

/* The position of `word` among the words from `words` up to the character `end`, or -1. */
static int find_word(const char *words, char end, tfc_bytes word) {
    for (int position = 0; *words != end; position++) {
        const size_t length = strcspn(words, " ");
        if (tfc_bytes_equal((tfc_bytes){words, length}, word))
            return position;
        words += length + 1;
    }
    return -1;
}

const char *tfc_vhlo_property_names(tfc_bytes versioned) {
    for (const char *line = table; *line; line = strchr(line, '\n') + 1)
        if (find_word(line + 1, ':', versioned) >= 0)
            return strchr(line, ':') + 1;
    return NULL;
}

const tfc_hlo_attr *tfc_hlo_attribute(const tfc_hlo_operation *operation, const char *name) {
    const int position = operation->properties ? find_word(operation->property_names, '\n', tfc_bytes_of(name)) : -1;
    return position >= 0 ? operation->properties[position] : tfc_hlo_entry(operation->dictionary, name);
}
