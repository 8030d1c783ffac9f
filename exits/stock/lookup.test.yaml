schema: {key: [id], columns: [{name: id, type: bigint}, {name: customer_id, type: bigint}, {name: note, type: text}]}
exit: {stock: lookup, params: {table: customers, on: {id: customer_id}, columns: {customer: name}}}
setup: CREATE TABLE customers (id bigint, name varchar(20))
given: {customers: [{id: 7, name: Ann}]}
x-strict: &strict
  stock: lookup
  params: {table: customers, on: {id: customer_id}, columns: {customer: name}, if_missing: fail}
cases:
  - name: fills from the row that matches
    insert: {id: 1, customer_id: 7}
    expect: {rows: [{id: 1, customer: Ann}]}
  - name: gives NULL where none does
    changes: [{insert: {id: 1, customer_id: 7}}, {update: {after: {id: 1, customer_id: 8}}}]
    expect: {rows: [{id: 1, customer: null}]}
  - name: can fail instead
    exit: *strict
    insert: {id: 1, customer_id: 8}
    expect: {result: RHLOOKUP, rows: []}
  - name: takes a NULL key for no reference
    exit: *strict
    insert: {id: 1, customer_id: null}
    expect: {result: ok, final: {customer: null}}
  - name: keeps the value through an update that leaves the key out
    changes: [{insert: {id: 1, customer_id: 7}}, {update: {after: {id: 1, note: x}}}]
    expect: {rows: [{id: 1, note: x, customer: Ann}]}
  - name: does not guess the key of an insert
    insert: {id: 1}
    expect: {result: RHABSENT}
