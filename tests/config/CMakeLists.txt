rowhook_test(config LINK rowhook_config)
