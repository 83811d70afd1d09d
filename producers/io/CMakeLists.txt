target_sources(kenyon_core PRIVATE
  file.c
  gunzip.c
  input.c
  spool.c)
