kenyon_add_test(test_cpu_agreement)
kenyon_add_test(test_rules)
# It starts no thread, and would take minutes under the thread sanitizer.
if(NOT KENYON_SANITIZE STREQUAL thread)
  kenyon_add_test(test_ops)
endif()
