/* tfc check: whether the model loads, and each signature has its ops and its variables. */
#include <stdlib.h>

#include "print.h"
#include "tensors.h"
#include "values.h"

enum { TIMEOUT_MS = 60000 }; /* Made-up inputs may never end a loop. */

static const char no_signatures[] =
    "The model has no signature, so there is nothing to call. Export it with Keras's model.export(path), or with "
    "tf.saved_model.save(model, path, signatures=f), where f is a tf.function with an input_signature.";

typedef struct findings {
    bool json;
    size_t missing;
} findings;

static void print_if_missing(void *context, const tfc_op_info *op) {
    findings *f = context;
    if (op->supported)
        return;
    fputs(f->missing == 0 && !f->json ? "lacks " : comma(f->missing), stdout);
    if (f->json)
        print_json(stdout, op->name);
    else
        print_name(stdout, op->name);
    if (!f->json && *tfc_op_package(op->name))
        printf(" (%s)", tfc_op_package(op->name));
    f->missing++;
}

static void ignore_step(void *context, const tfc_step_info *step) {
    (void)context;
    (void)step;
}

/* Finds the variables and tables that nothing has filled, which only a run shows. Its other errors are not the model's:
 * the inputs are made up. */
static void try_run(tfc_model *model, const tfc_signature *signature) {
    for (int i = 0; i < signature->input_count; i++)
        if (!dtype_kind(signature->inputs[i].dtype))
            return;
    run_values values = gather_values(model, &(arguments){.signature = signature->key}, true);
    tfc_model_run(model, signature->key, values.inputs, values.input_count, values.outputs, values.output_count,
                  status);
    free_values(&values);
    if (TF_GetCode(status) != TF_FAILED_PRECONDITION)
        TF_SetStatus(status, TF_OK, "");
}

/* As the JSON member "error", or as the rest of a line. */
static void print_error(const char *message, bool json) {
    if (json && *message) {
        fputs(", \"error\": ", stdout);
        print_json(stdout, message);
    } else {
        print_name(stdout, message);
    }
}

static bool check_signature(tfc_model *model, const tfc_signature *signature, bool is_loaded, bool json) {
    const char *key = signature->key;
    if (json) {
        fputs("{\"key\": ", stdout);
        print_json(stdout, key);
    } else {
        print_name(stdout, key);
    }
    /* The planner has the last word: an op is not needed in a branch that is never taken. */
    if (is_loaded)
        tfc_model_explain(model, key, ignore_step, NULL, status);
    bool is_planned = is_loaded && TF_GetCode(status) == TF_OK;
    if (is_planned)
        try_run(model, signature);
    char *plan_error = format_text("%s", is_loaded ? TF_Message(status) : "");
    findings f = {json};
    fputs(json ? ", \"missing_ops\": [" : ": ", stdout);
    if (!is_planned)
        tfc_model_list_ops(model, key, print_if_missing, &f, status);
    fputs(json ? "]" : "", stdout);
    const char *error = f.missing > 0 ? "" : is_loaded ? plan_error : TF_Message(status);
    bool ok = f.missing == 0 && !*error;
    print_error(error, json);
    free(plan_error);
    if (json)
        putchar('}');
    else
        puts(!ok ? "" : is_loaded ? "ok" : "has its ops");
    return ok;
}

int check_command(const arguments *args) {
    tfc_model_options options = args->options;
    options.timeout_ms = TIMEOUT_MS;
    tfc_model *model = tfc_model_open(args->subject, &options, status);
    bool is_loaded = model != NULL;
    char *load_error = format_text("%s", TF_Message(status));
    if (!is_loaded)
        model = open_model(args, true);
    int count = 1;
    const tfc_signature *signatures =
        args->signature ? chosen_signature(model, args) : tfc_model_signatures(model, &count);

    bool ok = is_loaded && count > 0;
    fputs(args->json ? "{\"signatures\": [" : "", stdout);
    for (int i = 0; i < count; i++) {
        fputs(args->json ? comma((size_t)i) : "", stdout);
        ok = check_signature(model, &signatures[i], is_loaded, args->json) && ok;
    }
    fputs(args->json ? "]" : is_loaded ? "" : "The model cannot be loaded: ", stdout);
    print_error(is_loaded && count == 0 ? no_signatures : load_error, args->json);
    if (args->json)
        printf(", \"ok\": %s}\n", ok ? "true" : "false");
    else if (!is_loaded || count == 0)
        putchar('\n');
    free(load_error);
    tfc_model_close(model);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
