/* Signatures of the formats that are mistaken for TensorFlow's. */
#include "format/mistaken_file.h"

static bool has_at(tfc_bytes contents, size_t offset, const char *signature) {
    size_t size = strlen(signature);
    return contents.size >= offset + size && memcmp(contents.data + offset, signature, size) == 0;
}

bool tfc_is_lfs_pointer(tfc_bytes contents) {
    return has_at(contents, 0, "version https://git-lfs");
}

const char *tfc_explain_mistaken_file(tfc_bytes contents) {
    if (tfc_is_lfs_pointer(contents))
        return "this is a Git LFS pointer, not the file that it stands for. Run `git lfs pull`";
    if (has_at(contents, 0, "\x89HDF"))
        return "this is a Keras HDF5 (.h5) file. Load it with Keras, and write a SavedModel with model.export(FOLDER)";
    if (has_at(contents, 0, "PK\3\4"))
        return "this is a zip archive. If it is a .keras file, load it with Keras, and write a SavedModel with "
               "model.export(FOLDER); otherwise unpack it";
    if (has_at(contents, 4, "TFL3"))
        return "this is a TensorFlow Lite (.tflite) model. Use the SavedModel or frozen graph that it was converted "
               "from";
    if (has_at(contents, 0, "\x1f\x8b"))
        return "this is a gzip archive. Unpack it first";
    if (has_at(contents, 0, "<!") || has_at(contents, 0, "<html"))
        return "this is a web page. Download the raw file instead";
    return NULL;
}

bool tfc_is_saved_model_proto(tfc_bytes contents) {
    return has_at(contents, 0, "\x08\x01\x12"); /* Schema version 1, then the first meta graph. */
}
