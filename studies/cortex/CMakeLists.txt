target_sources(kenyon_studies PRIVATE
  avx2.c
  cortex.c
  reference.c
  study.c)
if(kenyon_has_cuda)
  target_sources(kenyon_studies PRIVATE kernels.cu)
endif()
kenyon_skip_thread_sanitizer(kenyon_studies reference.c)
