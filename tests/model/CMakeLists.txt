rowhook_test(model LINK rowhook_model)
