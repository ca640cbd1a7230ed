/* The targets for what ops decode from a string: tf.Example and WAV. */
#include "confine.h"
#include "op_program.h"
#include "support/must.h"
#include "wire_mutate.h"

/* Runs each of the targets in turn, since one may refuse what another takes. `x` is fed the input. */
static void run_decoders(test_graph *g, const char *const *targets, size_t count, tfc_bytes input) {
    TF_Tensor *x = tensor_new(type_of(TF_STRING), &(test_shape){0});
    TF_StringCopy(TF_TensorData(x), input.data, input.size);
    const TF_Output feed = test_graph_output(g, "x");
    for (size_t i = 0; i < count; i++) {
        const TF_Output fetch = test_graph_output(g, targets[i]);
        TF_Tensor *result;
        TF_SessionRun(g->session, NULL, &feed, &x, 1, &fetch, &result, 1, NULL, 0, NULL, g->status);
        TF_DeleteTensor(result);
    }
    TF_DeleteTensor(x);
}

/* It serves all inputs. */
static test_graph *graph_of_decoders(const char *statements) {
    test_graph *g = test_graph_new("x = Placeholder dtype=str shape=<>; pair = Pack (x x)");
    if (!test_graph_add(g, statements) || !open_confined_session(g))
        die("%s", TF_Message(g->status));
    return g;
}

typedef struct {
    const char *op_name_part;
    input_sink sink;
} harvest;

/* Offers the strings that an op case gives as the first input of such an op. */
static void offer_first_input(void *context, tfc_bytes text) {
    const harvest *h = context;
    term program = read_program(text);
    const term *statement = program.items, *input = statement->items + 1, *end = statement->items + statement->count;
    while (input < end && input->key)
        input++;
    for (size_t i = 0; input < end && strstr(statement->items[0].text, h->op_name_part) && i < input->count; i++)
        if (input->items[i].kind == TERM_STRING)
            offer(h->sink, (tfc_bytes){input->items[i].text, input->items[i].size});
    term_free(&program);
}

/* ---- tf.Example. The keys are those of the op cases. ---- */

static void run_example(tfc_bytes input) {
    static const char *const targets[] = {"varying", "dense", "single", "sequence", "single_sequence"};
    static test_graph *g;
    g = g ? g
          : graph_of_decoders(
                "varying = ParseExampleV2 num_sparse=2 sparse_types=[i64,str] dense_shapes=[] ragged_value_types=[f32]"
                "  ragged_split_types=[i32] pair str[0] str{i,s} str[0] str{f} ();"
                "dense = ParseExampleV2 num_sparse=0 sparse_types=[] dense_shapes=[<?,2>,<2>,<>] ragged_value_types=[]"
                "  ragged_split_types=[] pair str[0] str[0] str{i,s,f} str[0] (i64[] str[2] f32[]);"
                "single = ParseSingleExample num_sparse=1 sparse_keys=[s] dense_keys=[i] sparse_types=[str]"
                "  dense_shapes=[<2,1>] x (i64[0]);"
                "sequence = ParseSequenceExampleV2 context_dense_shapes=[<>] Nfeature_list_dense=1"
                "  feature_list_dense_types=[i64] feature_list_dense_shapes=[<2>] feature_list_ragged_value_types=[str]"
                "  feature_list_ragged_split_types=[i64] pair str[0] str[0] str{c} str[0] str[0] str{a} str{b} [true]"
                "  (i64[]);"
                "single_sequence = ParseSingleSequenceExample context_sparse_types=[i64]"
                "  feature_list_sparse_types=[i64,str] x str[0] (\"c\") () (\"a\" \"b\") () () \"\"");
    run_decoders(g, targets, TFC_COUNT_OF(targets), input);
}

static void seed_example(input_sink sink) {
    offer_op_cases((input_sink){offer_first_input, &(harvest){"Example", sink}});
}

const fuzz_target example_target = {"example", run_example, seed_example, mutate_wire};

/* ---- WAV ---- */

static void run_wav(tfc_bytes input) {
    static const char *const targets[] = {"again", "cut"};
    static test_graph *g;
    g = g ? g
          : graph_of_decoders("whole = DecodeWav x; again = EncodeWav whole:0 whole:1;"
                              "cut = DecodeWav desired_channels=3 desired_samples=5 x");
    run_decoders(g, targets, TFC_COUNT_OF(targets), input);
}

static void seed_wav(input_sink sink) {
    offer_op_cases((input_sink){offer_first_input, &(harvest){"DecodeWav", sink}});
}

const fuzz_target wav_target = {"wav", run_wav, seed_wav};
