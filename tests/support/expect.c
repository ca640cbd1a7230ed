/* The conditions behind the assertions on statuses, tensors and runs. */
#include "support/expect.h"

#include <string.h>

#include "support/must.h"

bool status_is(const TF_Status *status, TF_Code code, const char *words) {
    if (TF_GetCode(status) == code && strstr(TF_Message(status), words))
        return true;
#ifdef _WIN32 /* Debian has no DLLs of most optional libraries. */
    if (strstr(TF_Message(status), ", from the package "))
        skip();
#endif
    fprintf(stderr, "got code %d \"%s\", want code %d with \"%s\"\n", TF_GetCode(status), TF_Message(status), code,
            words);
    return false;
}

static bool tensors_are(const TF_Tensor *const *tensors, size_t count, const char *want) {
    term wanted = parse_terms(want);
    if (wanted.count != count)
        die("expected %zu tensors: %s", count, want);
    bool same = true;
    for (size_t i = 0; i < count && same; i++) {
        TF_Tensor *tensor = tensor_from_term(&wanted.items[i]);
        same = tensors[i] && tensors_match(tensors[i], tensor, COMPARE_CLOSE, stderr);
        if (!same)
            fprintf(stderr, "%s, for tensor %zu of %s\n", tensors[i] ? "" : "got NULL", i, want);
        TF_DeleteTensor(tensor);
    }
    term_free(&wanted);
    return same;
}

bool tensor_is(const TF_Tensor *tensor, const char *want) {
    return tensors_are(&tensor, 1, want);
}

bool static_shape_is(const test_graph *g, const char *output, const char *want) {
    term wanted = parse_terms(want);
    if (wanted.count != 1 || wanted.items->kind != TERM_SHAPE)
        die("expected one shape: %s", want);
    const test_shape shape = test_graph_shape(g, test_graph_output(g, output));
    const bool same = shapes_equal(&shape, &wanted.items->shape);
    if (!same) {
        print_shape(stderr, &shape);
        fprintf(stderr, " is the shape of %s, want %s\n", output, want);
    }
    term_free(&wanted);
    return same;
}

bool run_gives(test_graph *g, const char *feeds, const char *fetches, const char *want) {
    tensor_set results = test_graph_run(g, feeds, fetches);
    const bool same = status_is(g->status, TF_OK, "") &&
                      tensors_are((const TF_Tensor *const *)results.tensors, (size_t)results.count, want);
    tensor_set_clear(&results);
    return same;
}

bool run_fails(test_graph *g, const char *feeds, const char *fetches, TF_Code code, const char *words) {
    tensor_set results = test_graph_run(g, feeds, fetches);
    tensor_set_clear(&results);
    return status_is(g->status, code, words);
}
