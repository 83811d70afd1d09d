target_sources(kenyon_core PRIVATE
  bmp.c
  canvas.c
  feed.c
  folder.c
  folder_classes.c
  jpeg.c
  picture.c
  picture_reader.c
  png.c
  pnm.c
  raw.c
  searches.c
  splitter.c
  stretch.c)
