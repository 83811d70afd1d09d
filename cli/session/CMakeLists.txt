target_sources(kenyon_command PRIVATE
  classes.c
  files.c
  input.c
  new_model.c
  serve_stream.c
  stop.c
  stream.c)
