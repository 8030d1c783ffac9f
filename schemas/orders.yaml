key: [id]
columns:
  - {name: id, type: bigint}
  - {name: customer_id, type: bigint, nullable: false}
  - {name: item, type: varchar(40), nullable: false}
  - {name: amount, type: "decimal(12,2)", nullable: false, encoding: digits}
  - {name: status, type: varchar(12)}
