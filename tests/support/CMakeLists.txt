add_library(kenyon_test_support STATIC
  agreement.c
  check.c
  idx.c
  rig.c
  streams.c)
target_include_directories(kenyon_test_support PUBLIC ${CMOCKA_INCLUDE_DIR})
target_link_libraries(kenyon_test_support PUBLIC kenyon_core ${CMOCKA_LIBRARY})
