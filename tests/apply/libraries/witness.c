/* Classic and notify exits that write what they are given into witness.txt, and one that comes to grief. */
#include <inttypes.h>
#include <rowhook/classic.h>
#include <rowhook/notify.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct row {
    int64_t id;
    int64_t n;
    struct {
        uint32_t length;
        char data[13];
    } note;
};

RH_PRINTF(1, 2) static void say(const char* format, ...) {
    FILE* file = fopen("witness.txt", "a");
    va_list arguments;
    if (!file) abort();
    va_start(arguments, format);
    vfprintf(file, format, arguments); /* NOLINT(clang-analyzer-valist.Uninitialized): it is started above. */
    va_end(arguments);
    fclose(file);
}

static void say_image(const struct row* row, int32_t count, const uint8_t* nulls) {
    int32_t i;
    say(" %" PRId64 ",%" PRId64 ",%s/", row->id, row->n, row->note.data);
    for (i = 0; i < count; ++i) say("%d", nulls[i]);
}

static void say_header(const rh_journal_header* h) {
    say(" %c[%s]%s.%s@%s", h->code, h->entry_type, h->library, h->object, h->position);
}

RH_CLASSIC_EXIT(record) {
    const rh_journal_header* h = pAfterJournalHeader;
    say("[%s] %s %d", pReturnCode, pProgramName, entryPointCode);
    say_image(pBeforeRecordData, nullIndBeforeCount, pBeforeRecordNullInd);
    say_image(pAfterRecordData, nullIndAfterCount, pAfterRecordNullInd);
    say_header(pBeforeJournalHeader);
    say_header(h);
    say(" %d", internalDataLength);
    say_image(pTSInternalBuffer, internalNullIndCount, pTSInternalNullInd);
    say(" %s", pSourceSystemId);
    if (entryPointCode == RH_BEFORE_UPDATE)
        say(" #%" PRIu64 " %" PRId64 " tx%s %s", h->sequence, h->timestamp, h->commit_id, h->system);
    say("\n");
}

RH_CLASSIC_EXIT(founder) {
    const struct row* row = pAfterRecordData;
    if (row->id == 1) say("%d", (int)getpid());
    if (strcmp(row->note.data, "crash") == 0) abort();
    while (strcmp(row->note.data, "hang") == 0) pause();
}

#define SAY_COUNTS(c)                                                                                             \
    say(":%d,%d,%d,%d,%d,%d", (int)(c).import, (int)(c).read, (int)(c).skipped, (int)(c).rejected, (int)(c).sent, \
        (int)(c).data_errors)
#define SAY_TABLE(s) say(":%c,%s,%d", (s).type, (s).table, (int)(s).count)

int32_t _dynamn(rh_notify* n) {
    say("%u", n->event);
    switch (n->event) {
        case RH_NOTIFY_INITIALIZE: say(":%s", n->data.initialize.string); break;
        case RH_NOTIFY_INITIALIZE_EON: say(":%s", n->data.initialize_eon.string); break;
        case RH_NOTIFY_IMPORT_BEGIN: say(":%u", n->data.import_begin.import); break;
        case RH_NOTIFY_CHECKPOINT_BEGIN:
        case RH_NOTIFY_CHECKPOINT_END: say(":%u", n->data.checkpoint.record); break;
        case RH_NOTIFY_CHECKPOINT_BEGIN64:
        case RH_NOTIFY_CHECKPOINT_END64: say(":%" PRIu64, n->data.checkpoint64.record); break;
        case RH_NOTIFY_IMPORT_END: SAY_COUNTS(n->data.import_end); break;
        case RH_NOTIFY_IMPORT_END64: SAY_COUNTS(n->data.import_end64); break;
        case RH_NOTIFY_INTERIM: SAY_COUNTS(n->data.interim); break;
        case RH_NOTIFY_INTERIM64: SAY_COUNTS(n->data.interim64); break;
        case RH_NOTIFY_TABLE_STATISTICS: SAY_TABLE(n->data.table_statistics); break;
        case RH_NOTIFY_TABLE_STATISTICS64: SAY_TABLE(n->data.table_statistics64); break;
        case RH_NOTIFY_ERROR_TABLE: say(":%u", n->data.error_table.rows); break;
        case RH_NOTIFY_ERROR_TABLE64: say(":%" PRIu64, n->data.error_table64.rows); break;
        case RH_NOTIFY_EXIT: say(":%u", n->data.exit.code); break;
        case RH_NOTIFY_DML_ERROR:
            say(":%s,%u,%d,%d", n->data.dml_error.message_id, n->data.dml_error.record, n->data.dml_error.dml,
                n->data.dml_error.statement);
            *n->data.dml_error.feedback = strstr(n->data.dml_error.data, "other") != NULL;
            break;
        default: break;
    }
    say(" ");
    return n->event == RH_NOTIFY_CHECKPOINT_BEGIN && access("veto", F_OK) == 0;
}
