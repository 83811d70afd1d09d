target_sources(kenyon_core PRIVATE
  file.c
  gunzip.c
  gzip_stream.c
  input.c
  spool.c)
