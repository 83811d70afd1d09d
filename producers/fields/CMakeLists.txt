target_sources(kenyon_core PRIVATE
  cutout.c
  fields.c
  homography.c
  landmarks.c
  limits.c
  pupil.c
  registration.c
  search.c
  settler.c
  teaching.c
  warp.c)
