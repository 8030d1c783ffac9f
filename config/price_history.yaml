# Every price that a product has had. A deleted product stays, with the time of its delete.
version: 1
subscriptions:
  - name: price_history
    source: {type: file, path: changes/products.jsonl, format: debezium}
    target: {type: sqlite, path: ../build/price_history.db}
    tables:
      - source: public.products
        schema: ../schemas/products.yaml
        exits:
          - stock: soft_delete
          - {stock: history, params: {table: prices, columns: [price]}}
