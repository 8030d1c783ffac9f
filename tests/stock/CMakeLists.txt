rowhook_test(stock LINK rowhook_servers NEEDS rowhook rowhook_exits)
