/* A classic exit: a deleted product stays, marked as retired, and the delete is audited. See config/audit.yaml. */
#include <rowhook/classic.h>

#include "generated/audit.h"

static void write_audit_row(const rh_journal_header* header, int64_t product, const char* source_id) {
    const rh_field row[] = {{"product_id", rh_int(product)},
                            {"entry_type", rh_text(header->entry_type)},
                            {"source_id", rh_text(source_id)},
                            {"commit_id", rh_text(header->commit_id)},
                            {"changed_at", rh_text(rh_call_changed_at(header->call))}};
    rh_emit(header, "product_audit", row, RH_COUNT_OF(row));
}

RH_CLASSIC_EXIT(retire_product) {
    struct products_final* product = pTSInternalBuffer;
    const int is_delete = entryPointCode == RH_BEFORE_DELETE;

    RH_SET_TEXT(product->state, is_delete ? "retired" : "active");
    pTSInternalNullInd[PRODUCTS_FINAL_NULL_STATE] = 0;
    /* A delete becomes an update of the mark, and an insert takes the place of a retired row. */
    rh_write_as(pBeforeJournalHeader, is_delete ? RH_WRITE_UPDATE : RH_WRITE_UPSERT);
    if (is_delete) write_audit_row(pBeforeJournalHeader, product->id, pSourceSystemId);
}
