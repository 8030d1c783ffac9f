/* A classic exit: it refuses an order that takes its customer over the credit limit. See config/shop.yaml. */
#include <rowhook/classic.h>

#include "generated/shop.h"

RH_CLASSIC_EXIT(check_credit) {
    const struct orders_source* order = pAfterRecordData;
    /* Amounts are in cents, as a decimal(12,2) is in a classic image. The order's own old amount does not count. */
    const char* credit_left =
        "SELECT ROUND(credit_limit * 100) - (SELECT COALESCE(SUM(ROUND(amount * 100)), 0) FROM orders"
        "                                    WHERE customer_id = customers.id AND id <> ?) AS cents"
        " FROM customers WHERE id = ?";
    const struct orders_source* old_order = entryPointCode == RH_BEFORE_UPDATE ? pBeforeRecordData : order;
    const rh_value parameters[] = {rh_int(old_order->id), rh_int(order->customer_id)};
    const rh_rows* credit = rh_query(pAfterJournalHeader, credit_left, parameters, RH_COUNT_OF(parameters));

    if (!credit) return; /* The statement has failed the change. */
    if (credit->count == 0) {
        rh_return(pReturnCode, "CRD0002"); /* No such customer. */
    } else if (order->amount > rh_get_int(&credit->rows[0], "cents", 0)) {
        rh_return(pReturnCode, "CRD0001");
    }
}
