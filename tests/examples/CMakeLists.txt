rowhook_test(examples NEEDS rowhook rowhook-exit-host rowhook_exits)
