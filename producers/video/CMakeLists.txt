target_sources(kenyon_core PRIVATE
  capture.c
  load.c
  player.c
  video.c)

if(kenyon_has_ffmpeg)
  add_subdirectory(module)
endif()
