target_sources(kenyon_core PRIVATE
  bmp.c
  canvas.c
  codecs.c
  feed.c
  folder.c
  folder_classes.c
  item.c
  jpeg.c
  picture.c
  picture_reader.c
  png.c
  pnm.c
  raw.c
  searches.c
  splitter.c
  stretch.c
  true_readings.c)

add_subdirectory(modules)
