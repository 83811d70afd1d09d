target_sources(kenyon_core PRIVATE
  address.c
  capture.c
  load.c
  player.c
  video.c)

if(kenyon_has_ffmpeg)
  add_subdirectory(module)
endif()
