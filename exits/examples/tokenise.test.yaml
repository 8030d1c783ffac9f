# Start token_service.py. Then set TOKEN_PORT to its port, and EXAMPLES to the folder with tokenise.so.
schema: {key: [card], columns: [{name: card, type: text}, {name: holder, type: text}]}
exit: {library: "${EXAMPLES}/tokenise.so", params: {column: card, port: "${TOKEN_PORT}"}}
cases:
  - name: replaces each value of a refresh
    refresh: [{card: "4111", holder: Ann}, {card: "5500", holder: Bo}]
    expect: {rows: [{card: tok_1f58dbec71994620, holder: Ann}, {card: tok_8f496feec94eb1ce, holder: Bo}]}
  - name: finds a row by its old token
    changes:
      - insert: {card: "4111", holder: Ann}
      - update: {before: {card: "4111"}, after: {card: "5500"}}
    expect: {rows: [{card: tok_8f496feec94eb1ce, holder: Ann}]}
  - name: deletes by the token
    changes: [{insert: {card: "4111", holder: Ann}}, {delete: {card: "4111"}}]
    expect: {rows: []}
