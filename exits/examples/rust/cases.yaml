schema: ../../../schemas/customers.yaml
exit: {library: tidy_phone.so}
cases:
  - name: keeps only the digits
    insert: {id: 1, name: Ann, phone: "0044 (20) 7946-0018", country: GB, credit_limit: 0}
    expect: {rows: [{id: 1, phone: "+442079460018"}], counters: {tidied: 1}}

  - name: leaves NULL as it is
    insert: {id: 1, name: Ann, phone: null, country: GB, credit_limit: 0}
    expect: {rows: [{id: 1, phone: null}]}

  - name: refuses what is no number
    update:
      before: {id: 1, name: Ann, phone: "+442079460018", country: GB, credit_limit: 0}
      after: {id: 1, name: Ann, phone: ask Bob, country: GB, credit_limit: 0}
    expect: {result: TEL0001, message: not international, rows: [{id: 1, phone: "+442079460018"}]}
