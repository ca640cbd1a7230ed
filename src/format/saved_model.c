/* Choosing a meta graph, and reading all of it but the graph. */
#include "format/saved_model.h"

#include "format/mistaken_file.h"
#include "format/model_file.h"
#include "format/proto/signature_def.h"
#include "format/proto/wire.h"

enum { META_GRAPHS_FIELD = 2 };

typedef struct reader {
    const char *folder;
    tfc_decoder d;
    const Tfc__MetaGraphOutline *outline; /* In the decoder's scratch memory. */
    tfc_text tag_sets;                    /* Those seen, for a message. */
} reader;

static tfc_tags tags_of(const Tfc__MetaGraphOutline *outline) {
    const Tfc__MetaGraphOutline__MetaInfo *info = outline->meta_info_def;
    return info ? (tfc_tags){(int)info->n_tags, (const char *const *)info->tags} : (tfc_tags){0};
}

static bool includes(tfc_tags all, tfc_tags some) {
    bool found = true;
    for (int i = 0; found && i < some.count; i++) {
        found = false;
        for (int j = 0; !found && j < all.count; j++)
            found = strcmp(all.items[j], some.items[i]) == 0;
    }
    return found;
}

static void append_tags(tfc_text *text, tfc_tags tags) {
    tfc_text_printf(text, "%s{", text->size > 0 ? ", " : "");
    for (int i = 0; i < tags.count; i++)
        tfc_text_printf(text, "%s%s", i > 0 ? "," : "", tags.items[i]);
    tfc_text_printf(text, "}");
}

static TF_Code refuse_tags(reader *r, tfc_tags wanted) {
    tfc_text asked = {0};
    append_tags(&asked, wanted);
    tfc_status_set(r->d.status, TF_NOT_FOUND, "it has no graph with the tags %s. It has %s",
                   tfc_text_bytes(&asked).data, r->tag_sets.size > 0 ? r->tag_sets.data : "no graph at all");
    tfc_text_free(&asked);
    return TF_NOT_FOUND;
}

static TF_Code refuse_file(reader *r, tfc_bytes file) {
    const char *advice = tfc_explain_mistaken_file(file);
    return tfc_fail(
        r->d.status, TF_DATA_LOSS, "saved_model.pb cannot be read: %s",
        advice
            ? advice
            : "it is cut short or damaged. If it is a frozen graph, give it another name and import it as a GraphDef");
}

static TF_Code choose(reader *r, tfc_bytes file, tfc_tags wanted, tfc_bytes *chosen) {
    static const char *const serve = "serve";
    bool takes_only_one = wanted.count < 0;
    if (takes_only_one)
        wanted = (tfc_tags){1, &serve};
    size_t seen = 0;
    tfc_wire_field field;
    for (tfc_bytes rest = file; rest.size > 0;) {
        if (!tfc_wire_next(&rest, &field))
            return refuse_file(r, file);
        if (field.number != META_GRAPHS_FIELD || field.type != TFC_WIRE_BYTES)
            continue;
        *chosen = field.payload;
        tfc_region_reset(&r->d.scratch);
        TF_Code code =
            tfc_unpack(&tfc__meta_graph_outline__descriptor, *chosen, &r->d.scratch, &r->outline, r->d.status);
        if (code != TF_OK)
            return code == TF_INVALID_ARGUMENT ? refuse_file(r, file) : code;
        if (includes(tags_of(r->outline), wanted) && includes(wanted, tags_of(r->outline)))
            return TF_OK;
        append_tags(&r->tag_sets, tags_of(r->outline));
        seen++;
    }
    return takes_only_one && seen == 1 ? TF_OK : refuse_tags(r, wanted);
}

static const Tfc__CollectionDef *find_collection(const reader *r, const char *key) {
    for (size_t i = r->outline->n_collection_def; i-- > 0;)
        if (strcmp(r->outline->collection_def[i]->key, key) == 0)
            return r->outline->collection_def[i]->value;
    return NULL;
}

/* It has been in three places over the years. */
static TF_Code find_init_op(reader *r, const char **name) {
    const char *in_signature = tfc_init_op_of_signatures(r->outline->n_signature_def, r->outline->signature_def);
    if (in_signature)
        return tfc_decoder_keep(&r->d, in_signature, name);
    const Tfc__CollectionDef *collection = find_collection(r, "saved_model_main_op");
    if (!collection)
        collection = find_collection(r, "legacy_init_op");
    if (!collection)
        return TF_OK;
    if (collection->kind_case != TFC__COLLECTION_DEF__KIND_NODE_LIST || collection->node_list->n_value != 1)
        return tfc_fail(r->d.status, TF_FAILED_PRECONDITION, "its collection of init ops must hold exactly one");
    return tfc_decoder_keep(&r->d, collection->node_list->value[0], name);
}

static TF_Code decode_asset(reader *r, const Tfc__AssetFileDef *proto, tfc_asset *asset) {
    TFC_TRY(tfc_decoder_keep(&r->d, tfc_name_of_tensor_info(proto->tensor_info), &asset->tensor));
    const char *assets = tfc_join_path(&r->d.scratch, r->folder, "assets");
    asset->path = assets ? tfc_join_path(r->d.region, assets, proto->filename) : NULL;
    return asset->path ? TF_OK : tfc_out_of_memory(r->d.status);
}

/* Before TensorFlow 1.12 they were only in a collection. */
static TF_Code decode_assets(reader *r, tfc_meta_graph *meta) {
    const Tfc__CollectionDef *collection =
        r->outline->n_asset_file_def ? NULL : find_collection(r, "saved_model_assets");
    const Tfc__CollectionDef__AnyList *list =
        collection && collection->kind_case == TFC__COLLECTION_DEF__KIND_ANY_LIST ? collection->any_list : NULL;
    meta->asset_count = list ? list->n_value : r->outline->n_asset_file_def;
    tfc_asset *assets = tfc_region_new(r->d.region, tfc_asset, meta->asset_count);
    if (!assets)
        return tfc_out_of_memory(r->d.status);
    for (size_t i = 0; i < meta->asset_count; i++) {
        const Tfc__AssetFileDef *proto;
        if (list)
            TFC_TRY(tfc_unpack(&tfc__asset_file_def__descriptor, tfc_bytes_of_field(list->value[i]->value),
                               &r->d.scratch, &proto, r->d.status));
        else
            proto = r->outline->asset_file_def[i];
        TFC_TRY(decode_asset(r, proto, &assets[i]));
    }
    meta->assets = assets;
    return TF_OK;
}

static TF_Code decode_outline(reader *r, tfc_meta_graph *meta) {
    const Tfc__MetaGraphOutline *outline = r->outline;
    meta->graph_def = tfc_bytes_of_field(outline->graph_def);
    if (outline->saver_def && *outline->saver_def->restore_op_name) {
        TFC_TRY(tfc_decoder_keep(&r->d, outline->saver_def->restore_op_name, &meta->restore_op));
        TFC_TRY(tfc_decoder_keep(&r->d, outline->saver_def->filename_tensor_name, &meta->filename_tensor));
    }
    TFC_TRY(find_init_op(r, &meta->init_op));
    TFC_TRY(decode_assets(r, meta));
    return tfc_signatures_from_proto(&r->d, outline->n_signature_def, outline->signature_def, &meta->signatures,
                                     &meta->signature_count);
}

static TF_Code read_saved_model(reader *r, const tfc_files *files, tfc_tags tags, tfc_region *file_region,
                                tfc_meta_graph *meta) {
    tfc_bytes file;
    TFC_TRY(tfc_read_saved_model_file(files, r->folder, file_region, &file, r->d.status));
    meta->checkpoint = tfc_join_path(r->d.region, r->folder, "variables/variables");
    if (!meta->checkpoint)
        return tfc_out_of_memory(r->d.status);
    if (choose(r, file, tags, &meta->bytes) != TF_OK || decode_outline(r, meta) != TF_OK)
        return tfc_add_context(r->d.status, "SavedModel '%s'", r->folder);
    return TF_OK;
}

static TF_Code read_training_graph(reader *r, const tfc_files *files, const tfc_model_location *location,
                                   tfc_region *file_region, tfc_meta_graph *meta) {
    TF_Status *status = r->d.status;
    TFC_TRY(tfc_read_meta_graph_file(files, location->file, file_region, &meta->bytes, status));
    meta->checkpoint = location->checkpoint;
    if (tfc_unpack(&tfc__meta_graph_outline__descriptor, meta->bytes, &r->d.scratch, &r->outline, status) != TF_OK ||
        decode_outline(r, meta) != TF_OK)
        return tfc_add_context(status, "%s", location->file);
    if (!meta->restore_op)
        return tfc_fail(status, TF_INVALID_ARGUMENT, "%s has no Saver, and so cannot restore a checkpoint",
                        location->file);
    return TF_OK;
}

static void free_region(void *region) {
    tfc_region_free(region);
}

TF_Code tfc_read_meta_graph(const tfc_files *files, const tfc_model_location *location, tfc_tags tags,
                            tfc_region *region, tfc_region *file_region, tfc_meta_graph *out, TF_Status *status) {
    /* The reader lasts as long as the file, because a very small graph is copied to its scratch memory. */
    reader *r = tfc_region_copy(file_region, &(reader){location->folder, {region, .status = status}}, sizeof *r);
    if (!r || !tfc_region_defer(file_region, free_region, &r->d.scratch))
        return tfc_out_of_memory(status);
    *out = (tfc_meta_graph){0};
    files = tfc_unconfined(files);
    const TF_Code code = location->form == TFC_SAVED_MODEL ? read_saved_model(r, files, tags, file_region, out)
                                                           : read_training_graph(r, files, location, file_region, out);
    tfc_text_free(&r->tag_sets);
    return code;
}
