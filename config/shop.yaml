# A shop: a native exit hides addresses, and a classic C exit checks each order against its customer's credit.
version: 1
subscriptions:
  - name: shop
    source_id: SHOP01
    source: {type: file, path: changes/shop.jsonl, format: debezium}
    target: {type: sqlite, path: ../build/shop.db}
    tables:
      - source: public.customers
        schema: ../schemas/customers.yaml
        exits:
          - library: ../build/release/examples/hide_email.so
      - source: public.orders
        schema: ../schemas/orders.yaml
        exits:
          - library: ../build/release/examples/check_credit.so
            protects: false
            kind: classic
            function: check_credit
            name: CREDIT
            points: [before_insert, before_update]
            on_code: {CRD0001: skip}    # over the limit; any other failure stops the run
