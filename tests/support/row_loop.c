#include "row_loop.h"

#define STATE                                                                                                          \
    "n = Placeholder dtype=i32; rows = Placeholder dtype=variant; products = Placeholder dtype=variant;"               \
    "weights = Placeholder dtype=f32;"

void define_row_loop(test_graph *g) {
    test_graph_define(g, "rows_left", "n rows products weights", STATE "more = Greater n 0", "more");
    test_graph_define(g, "project_row", "n rows products weights",
                      STATE "i = Sub n 1; row = TensorListGetItem element_dtype=f32 rows i -1;"
                            "product = MatMul row weights; set = TensorListSetItem products i product",
                      "i rows set weights");
}
