target_sources(kenyon_core PRIVATE
  publisher.c
  replies.c
  router.c
  subscriptions.c)
