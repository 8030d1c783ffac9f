#include <rowhook/exit.h>

static int32_t nothing(void* self, rh_call* call) {
    (void)self;
    (void)call;
    return RH_RESULT_OK;
}

RH_EXIT(.after_insert = nothing, .after_update = nothing, .after_delete = nothing)
