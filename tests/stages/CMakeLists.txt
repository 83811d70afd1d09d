kenyon_add_test(test_cpu_agreement)
kenyon_add_test(test_rules ONE_THREAD)
kenyon_add_test(test_ops ONE_THREAD)
kenyon_add_test(test_edges ONE_THREAD NATIVE)
