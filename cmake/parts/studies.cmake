# The other papers' systems, for `kenyon study`. Like a user's workload, they see the library
# through the public headers alone, and have their own copy of the CUDA runtime.
file(GLOB study_sources CONFIGURE_DEPENDS workloads/*.c bench/study/*.c)
add_library(kenyon_studies OBJECT ${study_sources})
target_include_directories(kenyon_studies PUBLIC . include)
target_link_libraries(kenyon_studies PUBLIC Threads::Threads m)
target_link_libraries(kenyon_command PRIVATE kenyon_studies)
set_target_properties(kenyon_command PROPERTIES LINKER_LANGUAGE C)

# These give the same bits everywhere. Without traps, a loop that chooses between floats vectorizes.
set_source_files_properties(studies/hunters/cpu.c studies/dendrite/cpu.c
                            PROPERTIES COMPILE_OPTIONS -fno-trapping-math)
set_source_files_properties(studies/hunters/kernels.cu studies/dendrite/kernels.cu
                            PROPERTIES COMPILE_OPTIONS --fmad=false)

if(kenyon_has_cuda)
  file(GLOB study_kernels CONFIGURE_DEPENDS cuda/workloads/*.cu)
  target_sources(kenyon_studies PRIVATE ${study_kernels})
  kenyon_use_cuda(kenyon_studies)
  target_compile_options(kenyon_studies PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:${any_card_flags}>")
else()
  target_sources(kenyon_studies PRIVATE studies/common/gpu_absent.c)
endif()

if(kenyon_has_cuda AND KENYON_TESTS)
  add_executable(three_stages cuda/examples/three_stages.cu)
  kenyon_use_cuda(three_stages)
  target_compile_options(three_stages PRIVATE ${any_card_flags})
  target_link_libraries(three_stages PUBLIC kenyon)
endif()
