target_sources(kenyon_core PRIVATE
  bytes.c
  endpoint.c
  json.c
  keys.c
  ndarray.c
  socket.c
  wire.c)
