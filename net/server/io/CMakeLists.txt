target_sources(kenyon_core PRIVATE
  replies.c
  router.c
  subscriptions.c)
