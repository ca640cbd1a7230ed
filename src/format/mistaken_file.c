/* Signatures of the formats that are mistaken for TensorFlow's. */
#include "format/mistaken_file.h"

#include "base/compiler.h"

static const char keras_advice[] =
    "this is a Keras model. Load it with Keras, and write a SavedModel with model.export(FOLDER)";
static const char safetensors_advice[] = "these are .safetensors weights, without a graph. Load the model in Python "
                                         "with TensorFlow or Keras, and export it as a SavedModel";
static const char pytorch_advice[] = "this is a PyTorch model or another pickle. Load its weights into a TensorFlow or "
                                     "Keras model, and export that as a SavedModel";
static const char onnx_advice[] =
    "this is an ONNX model. Export the model that it came from as a SavedModel, or convert it with onnx2tf";
static const char tflite_advice[] =
    "this is a TensorFlow Lite (.tflite) model. Use the SavedModel or frozen graph that it was converted from";

static bool has_bytes_at(tfc_bytes contents, size_t offset, const char *signature, size_t size) {
    return contents.size >= offset + size && memcmp(contents.data + offset, signature, size) == 0;
}

#define has_at(contents, offset, literal) has_bytes_at(contents, offset, "" literal, sizeof(literal) - 1)

bool tfc_is_lfs_pointer(tfc_bytes contents) {
    return has_at(contents, 0, "version https://git-lfs");
}

bool tfc_is_zip(tfc_bytes contents) {
    return has_at(contents, 0, "PK\3\4");
}

bool tfc_is_gzip(tfc_bytes contents) {
    return has_at(contents, 0, "\x1f\x8b");
}

bool tfc_is_tar(tfc_bytes contents) {
    enum { MAGIC_OFFSET = 257 };
    return has_at(contents, MAGIC_OFFSET, "ustar\00000") || has_at(contents, MAGIC_OFFSET, "ustar  \0");
}

bool tfc_is_saved_model_proto(tfc_bytes contents) {
    return has_at(contents, 0, "\x08\x01\x12"); /* Schema version 1, then the first meta graph. */
}

/* Its first field is the version of the format, where a SavedModel has 1 and a GraphDef has a node. */
static bool is_onnx(tfc_bytes contents) {
    enum { OLDEST_VERSION = 3, FAR_FUTURE_VERSION = 40 };
    return contents.size > 2 && contents.data[0] == '\x08' && contents.data[1] >= OLDEST_VERSION &&
           contents.data[1] < FAR_FUTURE_VERSION;
}

/* xz, bzip2, Zstandard, 7-Zip and RAR. */
static bool is_rarer_archive(tfc_bytes contents) {
    return has_at(contents, 0, "\3757zXZ") || has_at(contents, 0, "BZh") || has_at(contents, 0, "\x28\xb5\x2f\xfd") ||
           has_at(contents, 0, "7z\xbc\xaf") || has_at(contents, 0, "Rar!");
}

const char *tfc_explain_mistaken_file(tfc_bytes contents) {
    if (tfc_is_lfs_pointer(contents))
        return "this is a Git LFS pointer, not the file that it stands for. Run `git lfs pull`";
    if (has_at(contents, 0, "\x89HDF"))
        return "this is a Keras HDF5 (.h5) file. Load it with Keras, and write a SavedModel with model.export(FOLDER)";
    if (tfc_is_zip(contents))
        return "this is a zip archive. If it is a .keras file, load it with Keras, and write a SavedModel with "
               "model.export(FOLDER); otherwise unpack it";
    if (tfc_is_gzip(contents) || tfc_is_tar(contents) || is_rarer_archive(contents))
        return "this is an archive. Unpack it first";
    if (has_at(contents, 4, "TFL3") && !has_at(contents, 0, "\n")) /* There a GraphDef has its first node's name. */
        return tflite_advice;
    if (has_at(contents, 4, "\0\0\0\0{")) /* The end of a 64-bit length, and then JSON. */
        return safetensors_advice;
    if (has_at(contents, 0, "\x80\x02"))
        return pytorch_advice;
    if (is_onnx(contents))
        return onnx_advice;
    if (has_at(contents, 0, "<!") || has_at(contents, 0, "<html"))
        return "this is a web page. Download the raw file instead";
    return NULL;
}

const char *tfc_explain_mistaken_folder(const char *name) {
    static const struct {
        const char *extension, *advice;
    } kinds[] = {
        {".h5", keras_advice},
        {".keras", keras_advice},
        {".safetensors", safetensors_advice},
        {".pkl", pytorch_advice},
        {".onnx", onnx_advice},
        {".tflite", tflite_advice},
        {".cpb", "this is a SavedModel in the form for graphs over 2 GiB, saved_model.cpb, which is not supported"},
    };
    const char *extension = strrchr(name, '.');
    for (size_t i = 0; extension && i < TFC_COUNT_OF(kinds); i++)
        if (strcmp(extension, kinds[i].extension) == 0)
            return kinds[i].advice;
    return strcmp(name, "pytorch_model.bin") == 0 ? pytorch_advice : NULL;
}
