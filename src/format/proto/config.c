/* ConfigProto and RunOptions. */
#include "format/proto/config.h"

#include "config.pb-c.h"
#include "format/proto/message.h"

static bool disables_grappler(const Tfc__GraphOptions *options) {
    return options && options->rewrite_options && options->rewrite_options->disable_meta_optimizer;
}

TF_Code tfc_decode_config(tfc_bytes bytes, tfc_config *out, TF_Status *status) {
    tfc_region scratch = {0};
    const Tfc__ConfigProto *proto;
    TF_Code code = tfc_unpack(&tfc__config_proto__descriptor, bytes, &scratch, &proto, status);
    if (code == TF_OK)
        *out = (tfc_config){.threads = TFC_MAX(proto->intra_op_parallelism_threads, 0),
                            .timeout_ms = TFC_MAX(proto->operation_timeout_in_ms, 0),
                            .without_grappler = disables_grappler(proto->graph_options)};
    tfc_region_free(&scratch);
    return code;
}

TF_Code tfc_decode_run_options(tfc_bytes bytes, tfc_run_config *out, TF_Status *status) {
    tfc_region scratch = {0};
    const Tfc__RunOptions *proto;
    TF_Code code = tfc_unpack(&tfc__run_options__descriptor, bytes, &scratch, &proto, status);
    if (code == TF_OK)
        *out = (tfc_run_config){.timeout_ms = TFC_MAX(proto->timeout_in_ms, 0), .is_traced = proto->trace_level > 0};
    tfc_region_free(&scratch);
    return code;
}
