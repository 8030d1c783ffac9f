schema: {key: [id], columns: [{name: id, type: bigint}, {name: region, type: text}, {name: doc, type: text}]}
exit: {stock: filter, params: {where: region = 'EU'}}
cases:
  - name: keeps the rows inside
    refresh: [{id: 1, region: EU}, {id: 2, region: US}, {id: 3, region: null}]
    expect: {rows: [{id: 1}]}
  - name: inserts a row that enters, with its unchanged values
    given: []
    update: {before: {id: 1, region: US, doc: long}, after: {id: 1, region: EU}}
    expect: {rows: [{id: 1, region: EU, doc: long}]}
  - name: deletes a row that leaves, by its old key
    given: [{id: 1, region: EU}]
    update: {before: {id: 1, region: EU}, after: {id: 2, region: US}}
    expect: {result: ok, rows: []}
  - name: skips what stays outside
    given: []
    changes:
      - update: {before: {id: 1, region: US}, after: {id: 1, region: CA}}
        expect: {result: skip}
      - delete: {id: 1, region: CA}
    expect: {result: skip}
  - name: needs no before image
    given: [{id: 1, region: EU}, {id: 2, region: EU}]
    changes:
      - update: {after: {id: 1, region: US}}
      - update: {after: {id: 2, region: EU, doc: b}}
      - update: {after: {id: 3, region: EU, doc: c}}
      - update: {after: {id: 4, region: US}}
      - delete: {id: 5}
    expect: {rows: [{id: 2, doc: b}, {id: 3, doc: c}]}
  - name: lets no row enter without its values
    given: []
    update: {after: {id: 1, region: EU, doc: {unavailable: true}}}
    expect: {result: RHABSENT, rows: []}
  - name: does not guess an absent column
    given: [{id: 1, region: EU, doc: a}]
    update: {after: {id: 1, doc: b}}
    expect: {result: RHABSENT, message: region, rows: [{id: 1, doc: a}]}
  - name: does without an absent column that cannot change the answer
    exit: {stock: filter, params: {where: region = 'EU' or doc = 'x'}}
    insert: {id: 1, region: EU}
    expect: {result: ok}
