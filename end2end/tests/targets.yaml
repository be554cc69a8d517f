targets:
  memory: {command: python3 ../../server/tests/services/memory_service.py cross_user}
