# A native exit in plain C stamps orders, a rule holds the large ones, and a notify exit reports on the run.
version: 1
subscriptions:
  - name: watch
    source_id: SHOP01
    source: {type: file, path: changes/shop.jsonl, format: debezium}
    target: {type: sqlite, path: ../build/watch.db}
    notify: {library: ../build/release/examples/report.so, method: exit64, level: high, string: nightly}
    on_error: error_table
    tables:
      - source: public.orders
        schema: ../schemas/orders.yaml
        exits:
          - stock: require
            params: {condition: amount <= 1000, code: ORD0001, message: an order over 1000 needs approval}
          - library: ../build/release/examples/stamp_origin.so
            protects: false
