key: [id]
columns:
  - {name: id, type: bigint}
  - {name: account, type: varchar(20), nullable: false}
  - {name: amount, type: "decimal(20,2)", nullable: false, encoding: digits}
  - {name: memo, type: text}
