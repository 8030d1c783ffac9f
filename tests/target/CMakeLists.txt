rowhook_test(target LINK rowhook_target rowhook_servers)
