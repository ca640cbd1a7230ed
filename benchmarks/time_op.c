/* time_op THREADS SECONDS FEEDS STATEMENTS: prints the microseconds of a run of the last statement. Both are in the
 * tests' notation, as "x=f32[2,3]" and "Sum x 0". */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/must.h"
#include "timing.h"

/* Repeats a stretch of random elements, since drawing millions takes longer than timing them. */
static TF_Tensor *new_feed(const term *feed) {
    term stretch = *feed;
    stretch.shape = (test_shape){1, {4099}};
    TF_Tensor *pattern = tensor_from_term(&stretch), *tensor = tensor_new(feed->type, &feed->shape);
    const size_t step = TF_TensorByteSize(pattern), size = TF_TensorByteSize(tensor);
    for (size_t at = 0; at < size; at += step)
        memcpy((char *)TF_TensorData(tensor) + at, TF_TensorData(pattern), size - at < step ? size - at : step);
    TF_DeleteTensor(pattern);
    return tensor;
}

static void add_feed(test_graph *g, const term *feed, tensor_set *feeds) {
    TF_Tensor *tensor = new_feed(feed);
    TF_OperationDescription *node = TF_NewOperation(g->graph, "Placeholder", feed->key);
    TF_SetAttrType(node, "dtype", TF_TensorType(tensor));
    TF_SetAttrShape(node, "shape", feed->shape.dims, feed->shape.rank);
    tensor_set_add(feeds, (TF_Output){TF_FinishOperation(node, g->status), 0}, tensor);
    require(g->status);
}

int main(int argc, char **argv) {
    if (argc != 5)
        die("usage: time_op THREADS SECONDS FEEDS STATEMENTS");
    test_graph *g = test_graph_new("");
    timed_run run = {.status = g->status};
    term feeds = parse_terms(argv[3]);
    for (size_t i = 0; i < feeds.count; i++)
        add_feed(g, &feeds.items[i], &run.feeds);
    run.fetch.oper = test_graph_add(g, argv[4]);
    require(g->status);
    run.fetch.index = TF_OperationNumOutputs(run.fetch.oper) > 0 ? 0 : -1;

    TF_SessionOptions *options = new_options((int)strtol(argv[1], NULL, 10), g->status);
    run.session = g->session = TF_NewSession(g->graph, options, g->status);
    require(g->status);
    printf("%f\n", median_microseconds(run_once, &run, strtod(argv[2], NULL)));

    TF_DeleteSessionOptions(options);
    TF_DeleteTensor(run.result);
    tensor_set_clear(&run.feeds);
    term_free(&feeds);
    test_graph_free(g);
    return 0;
}
