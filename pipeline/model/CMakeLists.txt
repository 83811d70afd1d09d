target_sources(kenyon_core PRIVATE
  body.c
  bundled.c
  checkpoints.c
  create.c
  edit.c
  file.c
  ink.c
  packer.c
  scores.c)

set(models ${PROJECT_SOURCE_DIR}/models)
set_source_files_properties(bundled.c TARGET_DIRECTORY kenyon_core PROPERTIES
  COMPILE_DEFINITIONS "KN_MODELS_FOLDER=\"${models}\""
  OBJECT_DEPENDS "${models}/bundled.kenyon;${models}/bundled-0.1.kenyon")
