/* Streams blocks of audio through a model that carries state, with a prepared call that allocates nothing. */
#include <stdio.h>
#include <stdlib.h>

#include <tfc/tfc.h>

enum { BLOCK = 256, BLOCKS = 8 };

typedef struct stream {
    tfc_prepared *call;
    TF_Status *status;
    float level;
} stream;

/* What an audio callback would do. The state is read from and written to the same place. */
static bool process(stream *s, const float *in, float *out) {
    tfc_prepared_run(s->call, (const void *[]){in, &s->level}, (void *[]){out, &s->level}, s->status);
    return TF_GetCode(s->status) == TF_OK;
}

static bool start(stream *s, tfc_model *model) {
    const int64_t block[] = {BLOCK};
    const tfc_port inputs[] = {{"samples", TF_FLOAT, 1, block}, {"level", TF_FLOAT}};
    const tfc_port outputs[] = {{"levelled", TF_FLOAT, 1, block}, {"next_level", TF_FLOAT}};
    s->call = tfc_model_prepare(model, NULL, inputs, 2, outputs, 2, s->status);

    /* The first two runs allocate, so they come before the audio does. */
    float silence[BLOCK] = {0};
    bool ok = s->call != NULL;
    for (int i = 0; ok && i < 2; i++)
        ok = process(s, silence, silence);
    return ok;
}

int main(int argc, char **argv) {
    stream s = {.status = TF_NewStatus()};
    const char *path = argc > 1 ? argv[1] : "examples/leveller.pbtxt";
    tfc_model *model = tfc_model_open(path, &(tfc_model_options){.threads = 1}, s.status);
    bool ok = model && start(&s, model);

    for (int block = 0; ok && block < BLOCKS; block++) {
        float in[BLOCK], out[BLOCK];
        const float loudness = block < 2 ? 0.8F : 0.05F;
        for (int i = 0; i < BLOCK; i++)
            in[i] = i % 64 < 32 ? loudness : -loudness;
        ok = process(&s, in, out);
        if (ok)
            printf("block %d: amplitude %.2f becomes %.2f\n", block, in[0], out[0]);
    }
    if (!ok)
        fprintf(stderr, "%s\n", TF_Message(s.status));
    tfc_prepared_free(s.call);
    tfc_model_close(model);
    TF_DeleteStatus(s.status);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
