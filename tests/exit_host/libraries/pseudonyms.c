/* Hashes a column, and the strings at a path in a document. */
#include <rowhook/exit.h>

static void* create(rh_setup* setup) {
    rh_setup_json_path(setup, rh_param_text(setup->params, "path", ""));
    return NULL;
}

static int32_t hide(void* self, rh_call* call) {
    const rh_hash_key* key = rh_setup_hash_key(call->setup, rh_param_text(call->setup->params, "key", NULL));
    const rh_json_path* path = rh_setup_json_path(call->setup, rh_param_text(call->setup->params, "path", ""));
    rh_json_matches* found = rh_call_json(call, path, rh_get(call->after, "doc"));
    uint32_t i;
    (void)self;
    for (i = 0; found && i < found->count; ++i) {
        const rh_value hashed = rh_call_hash(call, key, rh_text(found->values[i].text), 4);
        rh_json_replace(found, i, RH_JSON_STRING, hashed.as.data);
    }
    rh_set(call->final, "doc", rh_json_document(found));
    rh_set(call->final, "id", rh_call_hash(call, key, rh_get(call->after, "id"), 20));
    return RH_RESULT_OK;
}

RH_EXIT(.create = create, .before_insert = hide)
