source: orders
schema: {key: [id], columns: [{name: id, type: bigint}, {name: amount, type: "decimal(22,2)"}]}
exit: {stock: outbox}
cases:
  - name: posts each change in order
    changes:
      - insert: {id: 1, amount: 1}
      - update: {after: {id: 1, amount: 2}}
      - delete: {id: 1}
      - clear: true
    expect:
      emitted:
        outbox:
          - {sequence: 1, table_name: orders, operation: insert, changed_at: "2000-01-01 00:00:00+00:00"}
          - {sequence: 2, operation: update}
          - {sequence: 3, operation: delete}
          - {sequence: 4, operation: clear}
  - name: posts nothing for a change that fails
    given: [{id: 1}]
    insert: {id: 1, amount: 1}
    expect: {result: RHDUP, rows: {outbox: []}}
  - name: posts what a filter makes of an update
    exits: [{stock: filter, params: {where: amount > 0}}, {stock: outbox, params: {table: events}}]
    given: []
    changes:
      - update: {before: {id: 1, amount: 0}, after: {id: 1, amount: 1}}
      - update: {before: {id: 1, amount: 1}, after: {id: 1, amount: 0}}
    expect: {emitted: {events: [{operation: insert}, {operation: delete}]}}
