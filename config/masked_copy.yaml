# A copy of the customers in three countries, with nothing that identifies them.
version: 1
subscriptions:
  - name: masked_copy
    source: {type: file, path: changes/customers.jsonl, format: debezium}
    target: {type: sqlite, path: ../build/masked_copy.db}
    tables:
      - source: public.customers
        schema: ../schemas/customers.yaml
        exits:
          - stock: filter
            params:
              where: country in ('DE', 'FR', 'NL')
          - stock: mask
            params:
              key: not-a-secret         # for real data: "${MASK_KEY}"
              columns: {name: redact, email: hash, phone: {keep_last: 3}}
