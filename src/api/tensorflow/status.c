/* TF_Status, and the log. */
#include "api/handles.h"
#include "base/log.h"

TF_Status *TF_NewStatus(void) {
    return tfc_calloc(1, sizeof(TF_Status));
}

void TF_DeleteStatus(TF_Status *s) {
    if (s)
        tfc_status_clear(s);
    tfc_free(s);
}

void TF_SetStatus(TF_Status *s, TF_Code code, const char *msg) {
    if (code == TF_OK)
        tfc_status_clear(s);
    else
        tfc_status_set(s, code, "%s", msg ? msg : "");
}

void TF_SetStatusFromIOError(TF_Status *s, int error_code, const char *context) {
    if (error_code == 0)
        tfc_status_clear(s);
    else
        tfc_fail_with_errno(context ? context : "", error_code, s);
}

void TF_SetPayload(TF_Status *s, const char *key, const char *value) {
    if (s->code == TF_OK)
        return;
    tfc_payload *payload = tfc_malloc(sizeof *payload + strlen(key) + strlen(value) + 2);
    if (!payload)
        return;
    char *key_copy = (char *)(payload + 1), *value_copy = stpcpy(key_copy, key) + 1;
    stpcpy(value_copy, value);

    tfc_payload **link = &s->payloads;
    while (*link && strcmp((*link)->key, key) != 0)
        link = &(*link)->next;
    *payload = (tfc_payload){*link ? (*link)->next : NULL, key_copy, value_copy};
    tfc_free(*link);
    *link = payload;
}

void TF_ForEachPayload(const TF_Status *s, TF_PayloadVisitor visitor, void *capture) {
    for (const tfc_payload *payload = s->payloads; payload; payload = payload->next)
        visitor(payload->key, payload->value, capture);
}

TF_Code TF_GetCode(const TF_Status *s) {
    return s->code;
}

const char *TF_Message(const TF_Status *s) {
    return tfc_status_message(s);
}

TSL_Status *TSL_NewStatus(void) {
    return TF_NewStatus();
}

void TSL_DeleteStatus(TSL_Status *s) {
    TF_DeleteStatus(s);
}

void TSL_SetStatus(TSL_Status *s, TSL_Code code, const char *msg) {
    TF_SetStatus(s, code, msg);
}

void TSL_SetStatusFromIOError(TSL_Status *s, int error_code, const char *context) {
    TF_SetStatusFromIOError(s, error_code, context);
}

void TSL_SetPayload(TSL_Status *s, const char *key, const char *value) {
    TF_SetPayload(s, key, value);
}

void TSL_ForEachPayload(const TSL_Status *s, TSL_PayloadVisitor visitor, void *capture) {
    TF_ForEachPayload(s, visitor, capture);
}

TSL_Code TSL_GetCode(const TSL_Status *s) {
    return TF_GetCode(s);
}

const char *TSL_Message(const TSL_Status *s) {
    return TF_Message(s);
}

void TF_RegisterLogListener(void (*listener)(const char *)) {
    tfc_log_listen(listener);
}
