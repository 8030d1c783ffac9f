/* A native exit in plain C. */
#include <rowhook/exit.h>
#include <stdlib.h>

static int created;

static void* create(rh_setup* setup) {
    if (!rh_param_text(setup->params, "tag", NULL)) return rh_refuse(setup, "params.tag is missing");
    rh_add_column(setup, "tag", "text");
    rh_setup_log(setup, RH_LOG_INFO, "instance %d", ++created);
    return malloc(1);
}

static int32_t before_insert(void* self, rh_call* call) {
    const rh_field row[] = {{"id", rh_get(call->after, "id")},
                            {"as_text", rh_text(rh_get_text(call->after, "id", ""))}};
    (void)self;
    if (rh_get_int(call->after, "cents", 0) < 0) return rh_fail(call, "PRC0002", "a price is negative");
    rh_set(call->final, "tag", rh_text(rh_param_text(call->setup->params, "tag", "")));
    rh_call_emit(call, "seen", row, RH_COUNT_OF(row));
    return RH_RESULT_OK;
}

static int32_t before_delete(void* self, rh_call* call) {
    (void)self;
    return (int32_t)rh_get_int(call->before, "id", 0);
}

RH_EXIT(.create = create, .destroy = free, .before_insert = before_insert, .before_delete = before_delete)
