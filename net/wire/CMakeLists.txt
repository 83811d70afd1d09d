target_sources(kenyon_core PRIVATE
  bytes.c
  endpoint.c
  json.c
  json_text.c
  keys.c
  ndarray.c
  socket.c
  warnings.c
  wire.c)
