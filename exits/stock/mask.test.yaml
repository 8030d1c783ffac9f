schema:
  key: [id]
  columns:
    - {name: id, type: bigint}
    - {name: email, type: varchar(60)}
    - {name: card, type: varchar(19)}
    - {name: state, type: char(2)}
    - {name: salary, type: "decimal(8,2)"}
    - {name: born, type: date}
    - {name: note, type: text}
exit: {stock: mask, params: {columns: {email: redact, card: keep_last, state: redact, salary: redact, born: redact, note: null}}}
cases:
  - name: keeps each column's type and length
    insert: {id: 1, email: ann@example.com, card: "1111222233334444", state: NY, salary: 1200.50, born: 1990-05-17, note: x}
    expect:
      rows: [{email: "***", card: "************4444", state: "**", salary: 0, born: 1970-01-01, note: null}]
  - name: leaves NULL and absent as they are
    insert: {id: 1, email: null}
    expect: {final: {email: null, card: {absent: true}, note: {absent: true}}}
  - name: masks both images of an update
    update: {before: {id: 1, email: ann@example.com}, after: {id: 1, email: bo@example.com}}
    expect: {final: {email: "***"}, old_final: {email: "***"}}
  - name: masks a delete
    delete: {id: 1, email: ann@example.com}
    expect: {final: {email: "***"}, rows: []}
  - name: counts characters, and shows no short value whole
    exit: {stock: mask, params: {columns: {card: {keep_last: 2}, note: "null", email: {redact: nobody}}}}
    changes:
      - insert: {id: 1, card: ñandú, note: x, email: a}
      - insert: {id: 2, card: ab}
    expect: {rows: [{card: "***dú", note: null, email: nobody}, {card: "**"}]}
  - name: hashes alike in columns of different types
    exit: {stock: mask, params: {key: k, columns: {email: hash, note: hash}}}
    insert: {id: 1, email: ann@example.com, note: ann@example.com}
    expect: {final: {email: "812b5e65283998e47b49", note: "812b5e65283998e47b49"}}
  - name: finds a row by its hashed key
    key: [email]
    exit: {stock: mask, params: {key: k, columns: {email: hash}}}
    changes:
      - insert: {id: 1, email: ann@example.com}
      - update: {after: {id: 2, email: ann@example.com}}
        expect: {rows: [{id: 2, email: "812b5e65283998e47b49"}]}
      - delete: {email: ann@example.com}
    expect: {rows: []}
  - name: fails a change whose mask does not fit
    exit: {stock: mask, params: {columns: {salary: {redact: hidden}}}}
    insert: {id: 1, salary: 5}
    expect: {result: RHDATA, rows: []}
