/* Loading ICU. Its file and its functions carry the version, which the headers' macros add to each name. */
#include "ops/string/icu.h"

#include "base/dynamic_library.h"

#define QUOTED(name) #name
#define VERSIONED(name) QUOTED(name)

static const char *const names[] = {
    VERSIONED(u_errorName),
    VERSIONED(ucasemap_open),
    VERSIONED(ucasemap_close),
    VERSIONED(ucasemap_utf8ToLower),
    VERSIONED(ucasemap_utf8ToUpper),
    VERSIONED(ucnv_open),
    VERSIONED(ucnv_close),
    VERSIONED(ucnv_reset),
    VERSIONED(ucnv_setToUCallBack),
    VERSIONED(UCNV_TO_U_CALLBACK_SUBSTITUTE),
    VERSIONED(ucnv_getNextUChar),
    VERSIONED(uscript_getScript),
    NULL,
};

static tfc_icu icu;
static tfc_dynamic_library library = {"libicuuc.so." U_ICU_VERSION_SHORT, "libicu" U_ICU_VERSION_SHORT, names, &icu};

TF_Code tfc_load_icu(const tfc_icu **out, TF_Status *status) {
    *out = &icu;
    return tfc_dynamic_library_load(&library, status);
}
