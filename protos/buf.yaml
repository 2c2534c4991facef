# google/ holds unchanged copies from googleapis, so that this folder compiles by itself.
version: v2
lint:
  use:
    - STANDARD
  ignore:
    - google
breaking:
  use:
    - FILE
