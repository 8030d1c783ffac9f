schema: ../../../schemas/orders.yaml
exit: {library: price_order.so, kind: classic, function: price_order, points: [before_insert, before_update]}
cases:
  - name: gives a new order its status
    insert: {id: 1, customer_id: 7, item: lamp, amount: 19.90, status: null}
    expect: {rows: [{id: 1, customer_id: 7, item: lamp, amount: 19.90, status: new}]}

  - name: takes 5% off a large order, rounded to the cent
    update:
      before: {id: 1, customer_id: 7, item: lamp, amount: 19.90, status: new}
      after: {id: 1, customer_id: 7, item: lamp, amount: 1000.10, status: null}
    expect: {rows: [{id: 1, amount: 950.10, status: null}]}

  - name: leaves out samples
    insert: {id: 1, customer_id: 7, item: sample, amount: 1, status: paid}
    expect: {result: skip, rows: []}

  - name: refuses an order with no amount
    insert: {id: 1, customer_id: 7, item: lamp, amount: -0.01, status: paid}
    expect: {result: ORD0001, rows: []}
