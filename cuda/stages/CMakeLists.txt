target_sources(kenyon_core PRIVATE
  engine.cu
  hopper.cu
  local_cells.cu
  local_rule.cu
  paper_cells.cu
  paper_rule.cu
  portable.cu
  setup.cu
  single_reader.cu
  sliced_cells.cu
  windows.cu)

# Hopper gets the portable kernels from Turing's source, so that its tests run Turing's path too.
kenyon_gencode_flags(flags "${network_architectures}")
list(TRANSFORM flags REPLACE "compute_90a?,code=sm_90a?" compute_75,code=sm_90)
list(REMOVE_DUPLICATES flags)
set_source_files_properties(portable.cu TARGET_DIRECTORY kenyon_core PROPERTIES COMPILE_OPTIONS
  "--threads=2;${flags}")
set_source_files_properties(hopper.cu TARGET_DIRECTORY kenyon_core PROPERTIES COMPILE_OPTIONS
  "-gencode=arch=compute_90a,code=sm_90a")
