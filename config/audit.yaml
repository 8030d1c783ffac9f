# A classic C exit turns deletes into a mark, and writes an audit row for each.
version: 1
subscriptions:
  - name: audit
    source_id: SHOP01
    source: {type: file, path: changes/products.jsonl, format: debezium}
    target: {type: sqlite, path: ../build/audit.db}
    tables:
      - source: public.products
        schema: ../schemas/products.yaml
        add_columns:
          - {name: state, type: varchar(7)}
        exits:
          - library: ../build/release/examples/retire_product.so
            kind: classic
            function: retire_product
            points: [before_insert, before_delete]
            partial_images: true        # a delete sends only the key
      # The source has no such table. Listing it has it created, which a classic exit cannot ask for itself.
      - source: product_audit
        schema: ../schemas/product_audit.yaml
