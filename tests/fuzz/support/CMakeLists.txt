add_library(kenyon_fuzz_support STATIC EXCLUDE_FROM_ALL
  bytes.c
  folder.c
  messages.c
  sources.c
  tiny.c)
target_link_libraries(kenyon_fuzz_support PUBLIC kenyon_core)
