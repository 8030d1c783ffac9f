/* A notify exit for `method: exit64`: it reports on a run to standard error. See config/watch.yaml. */
#include <inttypes.h>
#include <rowhook/notify.h>
#include <stdio.h>

int32_t _dynamn(rh_notify* n) {
    switch (n->event) {
        case RH_NOTIFY_INITIALIZE:
            fprintf(stderr, "report: %s starts (%s)\n", n->data.initialize.operator_name, n->data.initialize.string);
            break;
        case RH_NOTIFY_IMPORT_END64:
            fprintf(stderr, "report: read %" PRIu64 ", sent %" PRIu64 ", rejected %" PRIu64 "\n",
                    n->data.import_end64.read, n->data.import_end64.sent, n->data.import_end64.rejected);
            break;
        case RH_NOTIFY_TABLE_STATISTICS64:
            fprintf(stderr, "report: %s %c %" PRIu64 "\n", n->data.table_statistics64.table,
                    n->data.table_statistics64.type, n->data.table_statistics64.count);
            break;
        case RH_NOTIFY_DML_ERROR:
            /* Not `data`: that is the row before any masking. */
            fprintf(stderr, "report: record %" PRIu32 " is held with %s\n", n->data.dml_error.record,
                    n->data.dml_error.message_id);
            break;
        case RH_NOTIFY_EXIT: fprintf(stderr, "report: ends with status %" PRIu32 "\n", n->data.exit.code); break;
        default: break; /* Later versions send more events. */
    }
    return 0;
}
