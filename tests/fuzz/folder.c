/* Several files as one input. */
#include "folder.h"

#include <stdlib.h>

#include "format/proto/wire.h"
#include "support/must.h"

int unpack_folder(tfc_bytes input, file_names names, tfc_model_file files[MOST_FILES]) {
    int count = 0;
    for (uint32_t i = 0; i < MOST_FILES && names[i]; i++) {
        tfc_bytes rest = input;
        for (tfc_wire_field field; tfc_wire_next(&rest, &field);) {
            if (field.number == i + 1 && field.type == TFC_WIRE_BYTES) {
                files[count++] = (tfc_model_file){names[i], field.payload.data, field.payload.size};
                break;
            }
        }
    }
    return count;
}

typedef struct {
    tfc_text message;
    uint32_t number;
} packer;

static void pack_file(void *context, tfc_bytes contents) {
    packer *p = context;
    tfc_wire_put_bytes(&p->message, p->number, contents);
}

void offer_folder(const char *folder, file_names names, input_sink sink) {
    packer p = {0};
    for (p.number = 1; p.number <= MOST_FILES && names[p.number - 1]; p.number++) {
        char *path = must_format("%s/%s", folder, names[p.number - 1]);
        offer_files(path, (input_sink){pack_file, &p});
        free(path);
    }
    if (!p.message.size)
        die("%s has none of its files", folder);
    offer(sink, tfc_text_bytes(&p.message));
    tfc_text_free(&p.message);
}
