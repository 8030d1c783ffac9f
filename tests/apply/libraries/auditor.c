/* Notes each transaction, commit and change that is set aside in the table `noted`, and adds up `n` in between. A sum
 * of 13 fails its transaction, one of 99 stops the subscription, and one of 66 fails the commit. */
#include <rowhook/exit.h>
#include <stdlib.h>

typedef struct auditor {
    int64_t sum;
    int64_t notes;
} auditor;

static int32_t note(auditor* self, rh_call* call, const char* what, const char* detail) {
    char line[200];
    rh_field row[] = {{"number", {0, 0, {0}}}, {"line", {0, 0, {0}}}};
    snprintf(line, sizeof line, "%s%s %s", what, rh_call_is_partial(call) ? " part" : "", detail);
    row[0].value = rh_int(++self->notes);
    row[1].value = rh_text(line);
    return rh_call_emit(call, "noted", row, RH_COUNT_OF(row)) == 0 ? RH_RESULT_OK : RH_RESULT_FAIL;
}

static void* create(rh_setup* setup) {
    const rh_column_spec columns[] = {{"number", "bigint", 0}, {"line", "text", 0}};
    rh_add_table(setup, "noted", columns, RH_COUNT_OF(columns), NULL, 0);
    return calloc(1, sizeof(auditor));
}

static int32_t begin(void* self, rh_call* call) {
    ((auditor*)self)->sum = 0;
    return strcmp(rh_call_journal(call)->commit_id, "666") == 0 ? rh_fail(call, "TST0004", "not this one")
                                                                : RH_RESULT_OK;
}

static int32_t add(void* self, rh_call* call) {
    ((auditor*)self)->sum += rh_get_int(call->after, "n", 0);
    return RH_RESULT_OK;
}

static int32_t end(void* self, rh_call* call) {
    const int64_t sum = ((auditor*)self)->sum;
    const rh_journal_header* journal = rh_call_journal(call);
    char detail[100];
    snprintf(detail, sizeof detail, "%s=%d", journal->commit_id, (int)sum);
    note(self, call, journal->entry_type, detail);
    rh_call_after_commit(call, detail, strlen(detail));
    if (sum == 13) return rh_fail(call, "TST0005", "an unlucky sum");
    return sum == 99 ? RH_RESULT_STOP : RH_RESULT_OK;
}

static int32_t before_commit(void* self, rh_call* call) {
    const rh_rows* rows = rh_call_sql(call, "SELECT count(*) AS n FROM t", NULL, 0);
    if (((auditor*)self)->sum == 66) return rh_fail(call, "TST0006", "not now");
    return rows ? note(self, call, "commit", rh_get_text(&rows->rows[0], "n", "")) : RH_RESULT_FAIL;
}

static int32_t set_aside(void* self, rh_call* call, const rh_set_aside* why) {
    const char* const fates[] = {"skipped", "held", "waiting"};
    char detail[100];
    snprintf(detail, sizeof detail, "%s %s", rh_get_text(call->after, "id", ""), why->code);
    return note(self, call, fates[why->fate], detail);
}

static void committed(void* self, const char* message, size_t length) {
    (void)self;
    fprintf(stderr, "committed %.*s\n", (int)length, message);
}

RH_EXIT(.create = create, .destroy = free, .before_insert = add, .on_transaction_begin = begin,
        .on_transaction_end = end, .before_commit = before_commit, .on_set_aside = set_aside, .on_committed = committed)
