/* A native and a classic exit that do nothing, to show what the calls themselves cost. */
#include <rowhook/classic.h>
#include <rowhook/exit.h>

static int32_t pass(RH_UNUSED void* self, RH_UNUSED rh_call* call) {
    return RH_RESULT_OK;
}

RH_EXIT(.before_clear = pass, .after_clear = pass, .before_insert = pass, .after_insert = pass, .before_update = pass,
        .after_update = pass, .before_delete = pass, .after_delete = pass, .before_refresh = pass,
        .after_refresh = pass)

RH_CLASSIC_EXIT(empty_classic) {}
