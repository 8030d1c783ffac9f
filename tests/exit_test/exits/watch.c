#include <rowhook/notify.h>

/* Keeps every change out of the error table. */
int32_t _dynamn(rh_notify* n) {
    if (n->event == RH_NOTIFY_DML_ERROR) *n->data.dml_error.feedback = 1;
    return 0;
}

__attribute__((visibility("default"))) int32_t refuses_unknown(rh_notify* n) {
    return n->event > RH_NOTIFY_INITIALIZE_EON;
}
