/* The target for StableHLO modules. It reads one, and translates it for the inputs and outputs that it declares. */
#include "format/stablehlo/module.h"
#include "op/defined.h"
#include "op/registry.h"
#include "target.h"

enum { MOST_PORTS = 32 };

/* `main` is given its own arguments' types. Of the results, only the number matters to the translation. */
static void translate(tfc_bytes input, const tfc_hlo_block *main_block, TF_Status *status) {
    TF_DataType inputs[MOST_PORTS], outputs[MOST_PORTS] = {0};
    const int input_count = TFC_MIN(main_block->argument_count, MOST_PORTS);
    for (int i = 0; i < input_count; i++)
        inputs[i] = main_block->argument_types[i]->dtype ? main_block->argument_types[i]->dtype : TF_FLOAT;
    const int last = main_block->operation_count - 1;
    const int output_count = last < 0 ? 0 : TFC_MIN(main_block->operations[last].operand_count, MOST_PORTS);
    const tfc_defined_use use = {
        tfc_library_new(),
        tfc_op_find("XlaCallModule"),
        TFC_ATTRS({"module", {TF_ATTR_STRING, false, 1, .strings = &input}}, TFC_TYPES_ATTR("Tin", input_count, inputs),
                  TFC_TYPES_ATTR("Tout", output_count, outputs)),
    };
    tfc_function_name name;
    if (use.library && tfc_define_function(&use, &name, status) == TF_OK &&
        !tfc_library_has_function(use.library, name.text))
        finding("a module that is translated must give a function");
    tfc_library_release(use.library);
}

static void run(tfc_bytes input) {
    tfc_region region = {0};
    TF_Status status = {0};
    const tfc_hlo_module *module;
    if (tfc_hlo_read(input, &region, &module, &status) == TF_OK) {
        const tfc_hlo_operation *function = tfc_map_get(&module->functions, tfc_bytes_of("main"));
        if (function)
            translate(input, function->regions, &status);
    }
    tfc_status_clear(&status);
    tfc_region_free(&region);
}

static void seed(input_sink sink) {
    offer_files("tests/data/jax/*/*.mlirbc", sink);
}

const fuzz_target stablehlo_target = {"stablehlo", run, seed};
