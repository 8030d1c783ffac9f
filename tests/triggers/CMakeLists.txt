if(ROWHOOK_WITH_POSTGRES)
    rowhook_test_exit(triggers_ledger exits/ledger.cpp)
    rowhook_test(triggers LINK rowhook_servers NEEDS rowhook rowhook_exits triggers_ledger)
endif()
