key: [id]
columns:
  - {name: id, type: bigint}
  - {name: name, type: varchar(40), nullable: false}
  - {name: price, type: "decimal(8,2)", nullable: false, encoding: digits}
