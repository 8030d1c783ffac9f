/* A native exit in plain C: it adds the column `origin` to a table and fills it. See config/watch.yaml. */
#include <rowhook/exit.h>

/* The instance is the text to write, which the runtime keeps for as long as the exit lives. */
static void* create(rh_setup* setup) {
    const char* origin = rh_param_text(setup->params, "origin", setup->source_id);
    if (strlen(origin) > 20) return rh_refuse(setup, "params.origin is longer than 20 bytes");
    rh_add_column(setup, "origin", "varchar(20)");
    return (void*)origin;
}

static int32_t stamp(void* self, rh_call* call) {
    rh_set(call->final, "origin", rh_text(self));
    rh_call_count(call, "stamped", 1);
    return RH_RESULT_OK;
}

RH_EXIT(.create = create, .before_insert = stamp, .before_update = stamp)
