schema: {key: [id], columns: [{name: id, type: bigint}, {name: amount, type: "decimal(22,2)"}, {name: note, type: text}]}
exit: {stock: require, params: {condition: amount > 9007199254740992, code: ORD0001, message: too small}}
cases:
  - name: passes by a cent
    insert: {id: 1, amount: 9007199254740992.01}
    expect: {result: ok, rows: [{id: 1}]}
  - name: fails with the user's message ID
    insert: {id: 1, amount: 9007199254740992.00}
    expect: {result: ORD0001, message: too small, rows: []}
  - name: fails on NULL
    given: [{id: 1, amount: 1}]
    update: {after: {id: 1, amount: null}}
    expect: {result: ORD0001}
  - name: passes an update that leaves the column out, and any delete
    given: [{id: 1, amount: 1}]
    changes: [{update: {after: {id: 1, note: x}}}, {delete: {id: 1, amount: 1}}]
    expect: {rows: []}
  - name: does not guess for an insert
    insert: {id: 1}
    expect: {result: RHABSENT}
  - name: names the first broken rule
    exit:
      stock: require
      params:
        rules:
          - {condition: amount > 0, code: ORD0001}
          - {condition: note is not null, code: ORD0002}
          - {condition: id > 1, code: ORD0003}
    insert: {id: 1, amount: 1, note: null}
    expect: {result: ORD0002, message: note is not null}
