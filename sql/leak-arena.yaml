# The audit of our own tables: leak-arena audit --config sql/leak-arena.yaml --target own
audit:
  role: leakarena_app
  identity: {user: leak_arena.account}

targets:
  own: {sql: migrations}
