# The changes of a case come a second apart, from 2000-01-01.
source: prices
schema: {key: [id], columns: [{name: id, type: bigint}, {name: cents, type: integer}, {name: note, type: text}]}
exit: {stock: history}
cases:
  - name: keeps each version until the next change
    changes:
      - insert: {id: 1, cents: 10, note: a}
      - update: {after: {id: 1, cents: 12}}
      - delete: {id: 1}
    expect:
      rows:
        prices_history:
          - {revision: 1, cents: 10, note: a, valid_from: "2000-01-01 00:00:00+00:00", valid_to: "2000-01-01 00:00:01+00:00"}
          - {revision: 2, cents: 12, note: a, valid_from: "2000-01-01 00:00:01+00:00", valid_to: "2000-01-01 00:00:02+00:00"}
  - name: ends a version with an update of its row
    changes: [{insert: {id: 1, cents: 10, note: a}}, {delete: {id: 1}}]
    expect:
      emitted: {prices_history: [{id: 1, revision: 1}]}
      emitted_as: {prices_history: [{insert: {id: 1}}, {update: {id: 1, revision: 1, cents: {absent: true}}}]}
  - name: follows a key change, and ends at a clear
    changes:
      - insert: {id: 1, cents: 10, note: a}
      - update: {before: {id: 1}, after: {id: 2}}
      - clear: true
    expect:
      rows:
        prices_history:
          - {id: 1, cents: 10, valid_to: "2000-01-01 00:00:01+00:00"}
          - {id: 2, cents: 10, valid_to: "2000-01-01 00:00:02+00:00"}
  - name: makes no version for other columns
    exit: {stock: history, params: {table: versions, columns: [cents], to: until}}
    changes: [{insert: {id: 1, cents: 10, note: a}}, {update: {after: {id: 1, cents: 10, note: b}}}]
    expect: {rows: {versions: [{id: 1, cents: 10, until: null}]}}
  - name: stores what a later mask leaves
    exits: [{stock: history}, {stock: mask, params: {columns: [note]}}]
    insert: {id: 1, cents: 10, note: secret}
    expect: {rows: {prices_history: [{note: "***"}]}}
