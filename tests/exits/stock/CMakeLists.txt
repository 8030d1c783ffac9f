rowhook_test(exits_stock LINK rowhook_servers rowhook_headers OpenSSL::Crypto NEEDS rowhook rowhook_exits)
target_sources(test_exits_stock PRIVATE ${PROJECT_SOURCE_DIR}/exits/stock/masking/ff1.cpp)
target_include_directories(test_exits_stock PRIVATE ${PROJECT_SOURCE_DIR}/exits)

add_test(NAME stock_cases COMMAND rowhook test ${PROJECT_SOURCE_DIR}/exits/stock)
