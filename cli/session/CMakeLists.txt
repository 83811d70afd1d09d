target_sources(kenyon_command PRIVATE
  classes.c
  files.c
  frame_store.c
  input.c
  new_model.c
  recording.c
  sockets.c
  stop.c
  stream.c
  target.c)
