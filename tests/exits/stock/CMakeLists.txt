rowhook_test(exits_stock LINK rowhook_servers NEEDS rowhook rowhook_exits)

add_test(NAME stock_cases COMMAND rowhook test ${PROJECT_SOURCE_DIR}/exits/stock)
