# Entries, the balances that an exit keeps from them, and an outbox: all three commit together.
version: 1
subscriptions:
  - name: ledger
    source: {type: file, path: changes/entries.jsonl, format: debezium}
    target: {type: sqlite, path: ../build/ledger.db}
    tables:
      - source: public.entries
        schema: ../schemas/entries.yaml
        exits:
          - {library: ../build/release/examples/ledger.so}
          - {stock: outbox}
