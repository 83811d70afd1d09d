# The library looks for the module in its own folder when a run first needs it.
add_library(kenyon_video MODULE camera.c demuxer.c ffmpeg.c grey.c tls.c tunnel.c)
target_include_directories(kenyon_video PRIVATE ${kenyon_include_folders})
target_link_libraries(kenyon_video PRIVATE PkgConfig::FFMPEG Threads::Threads)
set_target_properties(kenyon_video PROPERTIES OUTPUT_NAME kenyon-video)
add_dependencies(kenyon kenyon_video)
