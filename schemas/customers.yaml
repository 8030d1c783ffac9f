key: [id]
columns:
  - {name: id, type: bigint}
  - {name: name, type: varchar(40), nullable: false}
  - {name: email, type: varchar(60)}
  - {name: phone, type: varchar(20)}
  - {name: country, type: varchar(2), nullable: false}
  - {name: credit_limit, type: "decimal(12,2)", nullable: false, encoding: digits}
