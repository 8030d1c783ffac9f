schema: {key: [id], columns: [{name: id, type: bigint}, {name: name, type: text}]}
exit: {stock: soft_delete}
cases:
  - name: marks with the time, and takes nothing from the before image
    changes:
      - insert: {id: 1, name: kettle}
      - delete: {id: 1, name: ""}
        journal: {timestamp: 2024-02-29 13:05:00}
    expect: {rows: [{id: 1, name: kettle, deleted_at: "2024-02-29 13:05:00+00:00"}]}
  - name: revives on insert
    changes: [{insert: {id: 1, name: a}}, {delete: {id: 1}}, {insert: {id: 1, name: b}}]
    expect: {rows: [{id: 1, name: b, deleted_at: null}]}
  - name: marks on clear, and a refresh revives what it has
    exit: {stock: soft_delete, params: {column: deleted}}
    changes:
      - insert: {id: 1, name: a}
      - insert: {id: 2, name: b}
      - clear: true
      - refresh: [{id: 2, name: c}]
    expect: {rows: [{id: 1, name: a, deleted: true}, {id: 2, name: c, deleted: false}]}
  - name: hides no duplicate
    changes: [{insert: {id: 1, name: a}}, {insert: {id: 1, name: b}}]
    expect: {result: RHDUP}
  - name: hides no missing row
    given: []
    delete: {id: 1}
    expect: {result: RHMISS, rows: []}
