columns:
  - {name: product_id, type: bigint, nullable: false}
  - {name: entry_type, type: varchar(2), nullable: false}
  - {name: source_id, type: varchar(20), nullable: false}
  - {name: commit_id, type: varchar(40)}
  - {name: changed_at, type: timestamptz}
