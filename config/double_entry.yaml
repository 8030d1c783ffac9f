# A ledger that takes a source transaction only if it balances, and else holds all of its entries.
version: 1
subscriptions:
  - name: double_entry
    source: {type: file, path: changes/vouchers.jsonl, format: debezium}
    target: {type: sqlite, path: ../build/double_entry.db}
    on_error: error_table
    tables:
      - source: public.entries
        schema: ../schemas/entries.yaml
        exits:
          - {library: ../build/release/examples/balanced.so, protects: false}
          - {library: ../build/release/examples/ledger.so, protects: false}
