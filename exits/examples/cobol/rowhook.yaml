version: 1
subscriptions:
  - name: orders
    source: {type: file, path: ../../../config/changes/shop.jsonl, format: debezium}
    target: {type: sqlite, path: orders.db}
    tables:
      - source: public.orders
        schema: ../../../schemas/orders.yaml
        exits:
          - {library: price_order.so, kind: classic, function: price_order, points: [before_insert, before_update], protects: false}
