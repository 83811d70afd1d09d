kenyon_add_test(test_cgroup ONE_THREAD NATIVE)
