/* Uses the services for bulk work from C. The id 13 crashes `on_upcoming`, and 14 emits from it. */
#include <rowhook/exit.h>
#include <stdlib.h>

static void* create(rh_setup* setup) {
    const char* const on[] = {"id"};
    const char* const columns[] = {"n", "word"};
    const rh_lookup_spec spec = {"words", on, RH_COUNT_OF(on), columns, RH_COUNT_OF(columns), "n"};
    const char* const read[] = {"rates"};
    rh_setup_reads(setup, read, RH_COUNT_OF(read));
    return (void*)rh_add_lookup(setup, &spec);
}

static void look_ahead(void* self, rh_call* call, size_t count) {
    size_t i;
    for (i = 0; i < count; ++i) {
        rh_value key;
        rh_call_upcoming(call, i);
        key = rh_get(call->final, "id");
        if (key.as.integer == 13) abort();
        if (key.as.integer == 14) rh_call_emit(call, "seen", NULL, 0);
        rh_call_expect(call, self, &key, 1);
    }
    rh_setup_log(call->setup, RH_LOG_INFO, "%d upcoming, the last at point %d", (int)count, (int)call->point);
}

static int32_t fill(void* self, rh_call* call) {
    const rh_value key = rh_get(call->final, "id");
    const rh_image* found = rh_call_lookup(call, self, &key, 1);
    const rh_field row[] = {{"id", key}};
    rh_set(call->final, "name", found ? rh_get(found, "word") : rh_null());
    rh_call_execute(call, "CALL", &key, 1);
    rh_call_emit_as(call, "seen", row, 1, RH_WRITE_UPSERT);
    rh_call_add(call, "totals", row, 1);
    return RH_RESULT_OK;
}

static void* create_count(void) {
    return calloc(1, sizeof(int));
}

static int32_t move_row(void* self, rh_call* call) {
    (void)self;
    rh_call_route_from(call, "", "archive");
    rh_setup_log(call->setup, RH_LOG_INFO, "move %d to %s", ++*(int*)call->setup->shared, call->route);
    return RH_RESULT_OK;
}

RH_EXIT(.create = create, .create_shared = create_count, .destroy_shared = free, .before_update = move_row,
        .before_insert = fill, .on_upcoming = look_ahead)
