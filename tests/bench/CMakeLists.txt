kenyon_add_test(test_bench)
