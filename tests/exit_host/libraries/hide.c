/* Hides a column that it knows by name, in each of the ways in which C finds one, and logs migrations. */
#include <rowhook/exit.h>

static void* create(rh_setup* setup) {
    if (rh_column_index(setup->final, rh_param_text(setup->params, "column", "email")) < 0)
        return rh_refuse(setup, "the column has gone");
    return setup;
}

static int32_t hide(void* self, rh_call* call) {
    const char* column = rh_param_text(call->setup->params, "column", "email");
    (void)self;
    if (rh_has(call->final, column) && rh_changed(call, column))
        rh_set(call->final, column, rh_text_n(rh_get_text(call->after, column, "?"), 1));
    return RH_RESULT_OK;
}

#if RH_ABI_REVISION >= 3
static void hear(void* self, const rh_schema_change* change) {
    rh_setup_log(self, RH_LOG_INFO, "%d %s %s", change->kind, change->name, change->former);
}

RH_EXIT(.create = create, .before_insert = hide, .on_schema_change = hear)
#else
RH_EXIT(.create = create, .before_insert = hide)
#endif
