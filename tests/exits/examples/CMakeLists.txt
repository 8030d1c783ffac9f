rowhook_test(exits_examples NEEDS rowhook rowhook-exit-host rowhook_exits)
