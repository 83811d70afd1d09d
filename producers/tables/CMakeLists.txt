target_sources(kenyon_core PRIVATE
  content.c
  form_table.c
  label_columns.c
  label_lines.c
  layout.c
  lines.c
  npy.c
  npy_rows.c
  npz.c
  rows.c
  tables.c
  text_labels.c
  text_table.c
  zip.c)
