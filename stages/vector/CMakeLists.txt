target_sources(kenyon_core PRIVATE
  avx2.c
  avx512.c
  portable.c)
