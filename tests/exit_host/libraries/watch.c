/* A notify exit whose results show what it was given. */
#include <rowhook/notify.h>
#include <stdlib.h>
#include <string.h>

static size_t string_length;

int32_t _dynamn(rh_notify* n) {
    if (n->event == RH_NOTIFY_INITIALIZE_EON) string_length = strlen(n->data.initialize_eon.string);
    if (n->event == RH_NOTIFY_DML_ERROR) *n->data.dml_error.feedback = strcmp(n->data.dml_error.data, "drop") == 0;
    if (n->event == RH_NOTIFY_TABLE_STATISTICS64) return (int32_t)strlen(n->data.table_statistics64.table);
    if (n->event == RH_NOTIFY_DATABASE_RESTART) abort();
    return n->event == RH_NOTIFY_EXIT ? (int32_t)string_length : 0;
}
